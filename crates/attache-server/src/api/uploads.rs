//! What an upload was admitted as, kept on the server until a prompt refers to it.
//!
//! A client holds only the digest of the record, so it cannot change a part. The record lies among
//! the store's derived copies and not its objects, since a client can choose an object's bytes.

use attache_engine::content::{
    Admitted, AttachmentId, Code, Notice, ObjectStore, Part, Reference, Report, Spool, Store,
    StoreError,
};
use serde::{Deserialize, Serialize};

const RECIPE: &str = "upload 1";

#[derive(Serialize, Deserialize)]
struct Record {
    parts: Vec<Part>,
    notices: Vec<Notice>,
}

/// Records content whose objects are published, and gives the id to [`reopen`] it by.
pub(super) fn record(store: &Store, admitted: &Admitted) -> AttachmentId {
    let record = Record { parts: admitted.parts.clone(), notices: admitted.notices.clone() };
    let json = serde_json::to_vec(&record).expect("parts and notices are plain data");
    let id = AttachmentId::of(&json);
    store.cache_derived(id, RECIPE, &json);
    id
}

/// The content as it was recorded, with its objects in hand so that no collection can lose them.
pub(super) fn reopen(store: &Store, id: AttachmentId) -> Result<Admitted, Report> {
    let record = store.derived(id, RECIPE).and_then(|json| serde_json::from_slice(&json).ok());
    let Some(Record { parts, notices }) = record else {
        let message = format!("upload {id} is not known, or is no longer kept");
        return Err(Report::new(Code::MissingObject, message, "upload the file again"));
    };
    let mut admitted = Admitted { notices, ..Admitted::default() };
    for reference in parts.iter().flat_map(Part::references) {
        hold(store, reference, &mut admitted)?;
    }
    Ok(Admitted { parts, ..admitted })
}

fn hold(store: &Store, reference: Reference<'_>, admitted: &mut Admitted) -> Result<(), Report> {
    if reference.image.is_some() {
        admitted.objects.insert(reference.id, store.read(reference)?);
        return Ok(());
    }
    let mut spool = Spool::default();
    std::io::copy(&mut store.read_stream(reference)?, &mut spool).map_err(|error| {
        match error.downcast::<StoreError>() {
            Ok(damage) => damage.into(),
            Err(error) => {
                let message = format!("cannot take up {}: {}", reference.name, error.kind());
                Report::new(Code::IoError, message, "make room in the temporary folder")
            }
        }
    })?;
    admitted.objects.insert_spooled(spool.finish());
    Ok(())
}
