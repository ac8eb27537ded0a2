//! What the fuzz targets share.

use std::sync::LazyLock;

use attache_content::image::Policy;
use attache_content::{Admitter, Options, Rules};
use tempfile::TempDir;

/// What lies beside the project, and must never be read.
pub const OUTSIDE: &str = "outside the project";

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("project/src")).unwrap();
    for (name, text) in [("project/a", "1\n2\n"), ("project/src/b c.rs", "3"), ("x", OUTSIDE)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
});

/// An admitter that is confined to a small project, and scales even small images.
pub fn admitter(options: Options) -> Admitter {
    let image = Policy { max_width: 48, max_height: 48, max_pixels: 2000, ..Policy::default() };
    let rules = Rules { image, ..Rules::default() };
    let options = Options { confine_to: Some(Vec::new()), ..options };
    Admitter::new(&FOLDER.path().join("project"), rules).unwrap().with(options)
}
