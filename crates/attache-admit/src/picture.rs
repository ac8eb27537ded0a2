//! Makes a part of a normalised image.

use attache_image::{Encoded, Normalized};
use attache_model::{DisplayName, ImagePart, ImageRef, ObjectRef, Origin};
use attache_store::Unpublished;

/// The part for an image whose file was `source_bytes` long. Its objects go into `objects`.
pub(crate) fn image_part(
    Normalized { image, tiles, tile_regions, master, original, changes, .. }: Normalized,
    source_bytes: u64,
    name: &DisplayName,
    objects: &mut Unpublished,
) -> ImagePart {
    let transparent = image.transparent || tiles.iter().any(|tile| tile.transparent);
    let master = master.map(|file| {
        let reference = ObjectRef::of(&file);
        objects.insert(reference.id, file);
        reference
    });
    let mut keep = |encoded: Encoded| {
        let reference = ImageRef::new(&encoded.bytes, encoded.format, encoded.size, name.clone());
        objects.insert(reference.id, encoded.bytes);
        reference
    };
    ImagePart {
        attachment: keep(image),
        tiles: tiles.into_iter().map(keep).collect(),
        tile_regions,
        master,
        transparent,
        path: None,
        description: None,
        origin: Origin { size: original, bytes: source_bytes, changes },
        page: false,
    }
}
