//! Objects in a folder.
//!
//! ```text
//! objects/<2 hex>/<digest>                   the only copy of each object
//! derived/<2 hex>/<digest>-<recipe digest>   copies that are made again when lost
//! tmp/                                       files being written
//! ```

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::TempPath;

use crate::private_files::{create_private_dir, sync_parent};
use crate::{CheckedReader, ObjectStore, StoreError};
use attache_model::AttachmentId;
use sha2::{Digest, Sha256};

const OBJECTS: &str = "objects";
const DERIVED: &str = "derived";
const TEMPORARY: &str = "tmp";
const WRITE_BUFFER_BYTES: usize = 256 << 10;

/// A private folder of objects, each named by its digest. Any number of processes may share one.
#[derive(Debug, Clone)]
pub struct Store {
    root: PathBuf,
}

/// A file in the store, as collection sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StoredFile {
    /// Its path below the store's root.
    pub path: String,
    /// The object that it is or was derived from. `None` for an unfinished write.
    pub id: Option<AttachmentId>,
}

impl StoredFile {
    /// Whether it is an object, rather than something that can be made again.
    pub fn is_object(&self) -> bool {
        self.path.starts_with(OBJECTS)
    }
}

/// An object that is safely on disk but not yet in the store. Dropping it removes it.
#[derive(Debug)]
pub struct Staged {
    id: AttachmentId,
    file: TempPath,
}

impl Store {
    /// The store in `root`, which is created on the first write.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Writes `bytes`, whose digest is `id`, safely to disk without making them an object yet.
    pub fn stage(&self, id: AttachmentId, mut bytes: &[u8]) -> Result<Staged, StoreError> {
        self.stage_stream(id, &mut bytes)
    }

    /// As [`Self::stage`], but from a stream.
    pub fn stage_stream(
        &self,
        id: AttachmentId,
        source: &mut dyn Read,
    ) -> Result<Staged, StoreError> {
        let file = self.write_temporary(source, File::sync_all);
        Ok(Staged { id, file: file.map_err(|error| StoreError::io("write", TEMPORARY, &error))? })
    }

    /// Moves staged objects into the store, durably.
    pub fn publish_staged(&self, staged: Vec<Staged>) -> Result<(), StoreError> {
        let mut shards = BTreeMap::new();
        for Staged { id, file } in staged {
            let path = sharded(OBJECTS, id);
            rename(file, &self.root.join(&path))
                .map_err(|error| StoreError::io("write", &path, &error))?;
            shards.insert(id.hex()[..2].to_owned(), path);
        }
        shards.values().try_for_each(|path| {
            sync_parent(&self.root.join(path))
                .map_err(|error| StoreError::io("write", path, &error))
        })
    }

    /// Every object, derived copy and unfinished write.
    pub fn files(&self) -> Result<Vec<StoredFile>, StoreError> {
        let mut files: Vec<_> =
            self.list(TEMPORARY)?.into_iter().map(|path| StoredFile { path, id: None }).collect();
        for shard in [self.list(OBJECTS)?, self.list(DERIVED)?].concat() {
            for path in self.list(&shard)? {
                // A file that we did not name is not ours to collect.
                let id =
                    path.get(shard.len() + 1..shard.len() + 65).and_then(AttachmentId::from_hex);
                files.extend(id.map(|id| StoredFile { path, id: Some(id) }));
            }
        }
        Ok(files)
    }

    /// Removes a file unless it was written or renewed after `cutoff`. Gives the bytes freed.
    pub fn remove_if_older(
        &self,
        file: &StoredFile,
        cutoff: SystemTime,
    ) -> Result<Option<u64>, StoreError> {
        let path = self.root.join(&file.path);
        let remove = || {
            let metadata = fs::symlink_metadata(&path)?;
            let stale = metadata.modified()? <= cutoff;
            stale.then(|| fs::remove_file(&path).map(|()| metadata.len())).transpose()
        };
        match remove() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            result => result.map_err(|error| StoreError::io("remove", &file.path, &error)),
        }
    }

    /// Checks an object against its digest, without holding it in memory.
    pub fn verify(&self, id: AttachmentId) -> Result<(), StoreError> {
        CheckedReader::new(self.open(id)?, id, Default::default(), None)?.verify()
    }

    /// Copies an object from another store, unless it is damaged there.
    pub fn copy_from(&self, other: &Self, id: AttachmentId) -> Result<(), StoreError> {
        let mut object = CheckedReader::new(other.open(id)?, id, Default::default(), None)?;
        self.put_stream(id, &mut object)
    }

    fn if_present<T>(
        &self,
        id: AttachmentId,
        read: impl FnOnce(PathBuf) -> io::Result<T>,
    ) -> Result<Option<T>, StoreError> {
        let path = sharded(OBJECTS, id);
        match read(self.root.join(&path)) {
            Ok(object) => Ok(Some(object)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(StoreError::io("read", &path, &error)),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<String>, StoreError> {
        let paths = fs::read_dir(self.root.join(folder)).and_then(|entries| {
            entries
                .map(|entry| Ok(format!("{folder}/{}", entry?.file_name().to_string_lossy())))
                .collect()
        });
        match paths {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(Vec::new())
            }
            paths => paths.map_err(|error| StoreError::io("list", folder, &error)),
        }
    }

    /// Writes to a temporary file and renames it, so `target` is never seen half written.
    fn write(&self, target: &Path, mut source: impl Read, flush: Flush) -> io::Result<()> {
        rename(self.write_temporary(&mut source, flush)?, target)
    }

    fn write_temporary(&self, source: &mut dyn Read, flush: Flush) -> io::Result<TempPath> {
        let folder = self.root.join(TEMPORARY);
        create_private_dir(&folder)?;
        // Temporary files are created with mode 0600, and removed if anything below fails.
        let file = tempfile::NamedTempFile::new_in(folder)?;
        let mut writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
        io::copy(source, &mut writer)?;
        let file = writer.into_inner()?;
        flush(file.as_file())?;
        Ok(file.into_temp_path())
    }
}

impl ObjectStore for Store {
    fn get(&self, id: AttachmentId) -> Result<Option<Vec<u8>>, StoreError> {
        self.if_present(id, fs::read)
    }

    fn open(&self, id: AttachmentId) -> Result<Option<Box<dyn Read + Send>>, StoreError> {
        self.if_present(id, |path| Ok(Box::new(File::open(path)?) as _))
    }

    /// Any earlier copy is replaced, since checking it would take as long.
    fn put_stream(&self, id: AttachmentId, source: &mut dyn Read) -> Result<(), StoreError> {
        self.publish_staged(vec![self.stage_stream(id, source)?])
    }

    /// A damaged copy is replaced, and a sound one has its grace period renewed.
    fn put(&self, id: AttachmentId, bytes: &[u8]) -> Result<(), StoreError> {
        let path = sharded(OBJECTS, id);
        let target = self.root.join(&path);
        let renew = || File::options().write(true).open(&target)?.set_modified(SystemTime::now());
        let sound = fs::read(&target).is_ok_and(|stored| stored == bytes) && renew().is_ok();
        let written = if sound { Ok(()) } else { self.write(&target, bytes, File::sync_all) };
        // Even a sound copy may come from a process that has not synced its name yet.
        written
            .and_then(|()| sync_parent(&target))
            .map_err(|error| StoreError::io("write", &path, &error))
    }

    fn contains(&self, id: AttachmentId) -> bool {
        self.root.join(sharded(OBJECTS, id)).is_file()
    }

    /// An entry is the copy followed by its digest, so that damage is noticed.
    fn derived(&self, id: AttachmentId, recipe: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.root.join(derived_path(id, recipe))).ok()?;
        let digest = bytes.split_off(bytes.len().checked_sub(Sha256::output_size())?);
        (*digest == *Sha256::digest(&bytes)).then_some(bytes)
    }

    /// The entry is not synced, and a failure is no error.
    fn cache_derived(&self, id: AttachmentId, recipe: &str, bytes: &[u8]) {
        let target = self.root.join(derived_path(id, recipe));
        let _ = self.write(&target, bytes.chain(&Sha256::digest(bytes)[..]), |_| Ok(()));
    }
}

type Flush = fn(&File) -> io::Result<()>;

fn rename(file: TempPath, target: &Path) -> io::Result<()> {
    target.parent().map_or(Ok(()), create_private_dir)?;
    file.persist(target).map_err(|error| error.error)
}

fn sharded(folder: &str, id: AttachmentId) -> String {
    let digest = id.hex();
    format!("{folder}/{}/{digest}", &digest[..2])
}

fn derived_path(id: AttachmentId, recipe: &str) -> String {
    format!("{}-{}", sharded(DERIVED, id), hex::encode(&Sha256::digest(recipe)[..16]))
}
