//! Admission: the one way in for image bytes from outside.

use attache_model::{Changes, Format, Region, Size};

use crate::decode::{self, Header, Profile, Scan, Source};
use crate::encode::{self, Encoded, Ladder, MAX_LOSSLESS_BYTES};
use crate::error::{ImageError, contain_panics};
use crate::limits;
use crate::master::{self, AlphaWatch};
use crate::policy::{Policy, Reencode};
use crate::raster::View;
use crate::render::{self, Job, ToSrgb};
use crate::tiles::Tiling;

/// An admitted image.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Normalized {
    /// The whole picture.
    pub image: Encoded,
    /// Overlapping slices of a tall capture from the top, or of a wide one from the left, or none.
    pub tiles: Vec<Encoded>,
    /// Where each tile lies, in pixels of `original`.
    pub tile_regions: Vec<Region>,
    /// The picture at its original size, if it was scaled: a PNG, JPEG or WebP file for
    /// [`zoom`](crate::zoom()). It has no metadata but the orientation and colour space it needs.
    pub master: Option<Vec<u8>>,
    /// The size of the source once upright.
    pub original: Size,
    /// What was done besides resizing.
    pub changes: Changes,
    /// Whether the file ended a little early. What it lacked, under 2 % of the picture, is grey.
    pub cut_short: bool,
}

/// Admits a PNG, JPEG, GIF or WebP file.
///
/// The result is a fixed point: under the default policy, admitting it again gives the same bytes.
pub fn normalize(bytes: &[u8], policy: &Policy) -> Result<Normalized, ImageError> {
    let (length, limit) = (bytes.len() as u64, policy.max_source_bytes);
    if length > limit {
        return Err(ImageError::SourceTooLarge { bytes: length, limit });
    }
    contain_panics(|| admit(decode::open(bytes)?, policy))
}

/// Admits a BMP file, or the first page of a TIFF file, under the same header limits as
/// [`normalize`]. Its length is not limited, since a clipboard's bitmap is not compressed.
pub fn normalize_bitmap(bytes: &[u8], policy: &Policy) -> Result<Normalized, ImageError> {
    contain_panics(|| admit(decode::bitmap::open(bytes)?, policy))
}

/// A page of a TIFF file, counted from 0, as an upright sRGB PNG file of the same size. It is checked
/// against the default limits on a source, and is yet to be admitted.
pub fn page_as_png(bytes: &[u8], page: usize) -> Result<Vec<u8>, ImageError> {
    contain_panics(|| {
        let source = decode::bitmap::open_tiff_page(bytes, page)?;
        let target = source.header.upright_size();
        limits::check_source(&source.header, &Policy::default())?;
        limits::check_work(&source.header, target)?;
        let to_srgb = ToSrgb::new(&source.header);
        let raster = Job { source: &source, to_srgb: to_srgb.as_ref(), target }.render()?;
        let png = encode::lossless_within(raster.view(), u64::MAX)?;
        Ok(png.expect("no file is longer than the limit").bytes)
    })
}

/// What is known of a converter's output that the file itself may not say.
#[derive(Debug, Clone, Copy, Default)]
pub struct Converted {
    /// The pixels have been turned already, whatever its tag says.
    pub is_upright: bool,
    /// The H.273 colour primaries and transfer function, for a file with no profile.
    pub code_points: Option<(u8, u8)>,
}

/// Admits a converter's output, whose length is not limited.
pub fn normalize_converted(
    bytes: &[u8],
    known: Converted,
    policy: &Policy,
) -> Result<Normalized, ImageError> {
    const SRGB_TRANSFER: u8 = 13;
    contain_panics(|| {
        let mut source = decode::open(bytes)?;
        let header = &mut source.header;
        header.is_converted = true;
        if known.is_upright {
            header.orientation = Default::default();
        }
        let stated = known.code_points.map(|(primaries, transfer)| Profile::Cicp {
            primaries,
            transfer,
            full_range: true,
        });
        header.profile = header.profile.take().or(stated);
        // Viewers show a still picture with a video curve, or with none stated, as if it had sRGB's.
        if let Some(Profile::Cicp { transfer: transfer @ (1 | 2 | 6 | 14 | 15), .. }) =
            &mut header.profile
        {
            *transfer = SRGB_TRANSFER;
        }
        admit(source, policy)
    })
}

/// Checks the size of a picture that another program is about to decode.
pub fn check_size(size: Size, policy: &Policy) -> Result<(), ImageError> {
    limits::check_source(&Header::plain(size, 3), policy)
}

pub(crate) fn admit(source: Source<'_>, policy: &Policy) -> Result<Normalized, ImageError> {
    limits::check_source(&source.header, policy)?;
    let (completed, alpha) = (source.codec.completed(), AlphaWatch::default());
    let watched = alpha.over(source.header, completed.as_deref().unwrap_or(&*source.codec));
    let admitted = admit_pixels(&watched, policy)?;
    let needs_master = policy.keep_master && admitted.image.size != admitted.original;
    let master = needs_master.then(|| master::make(&watched, &alpha)).transpose()?;
    Ok(Normalized { master, cut_short: completed.is_some(), ..admitted })
}

fn admit_pixels(source: &Source<'_>, policy: &Policy) -> Result<Normalized, ImageError> {
    let header = &source.header;
    let original = header.upright_size();
    let fitted = policy.bounds().fit(original);
    let tiling = Tiling::plan(header, fitted, policy);
    let target = tiling.as_ref().map_or(fitted, |tiling| tiling.canvas);
    limits::check_work(header, target)?;

    let to_srgb = ToSrgb::new(header);
    let changes = Changes {
        rotated: !header.orientation.is_upright(),
        recoloured: to_srgb.is_some(),
        first_frame: header.animated,
        stripped: header.has_metadata,
        reencoded: true,
    };
    let untiled = |image, changes| Normalized {
        image,
        tiles: Vec::new(),
        tile_regions: Vec::new(),
        master: None,
        original,
        changes,
        cut_short: false,
    };
    let unchanged = fitted == original && !changes.rotated && !changes.recoloured;
    if unchanged && let Some(image) = keep_compressed(source, policy)? {
        return Ok(untiled(image, Changes { reencoded: false, ..changes }));
    }

    let ladder = Ladder::new(header, policy.max_encoded_bytes, policy.auto_resize);
    let job = Job { source, to_srgb: to_srgb.as_ref(), target };
    let Some(tiling) = tiling else { return Ok(untiled(ladder.encode_job(job)?, changes)) };
    let raster = job.render()?;
    let image = ladder.encode(render::resample(raster.view(), fitted)?.view())?;
    let encode_tile = |view: View<'_>| {
        let tile = ladder.encode(view)?;
        if tile.transparent || header.subsampled || policy.reencode == Reencode::Always {
            return Ok(tile);
        }
        // A page of plain text is both smaller and sharper as a PNG.
        let limit = MAX_LOSSLESS_BYTES.min(tile.bytes.len() as u64);
        Ok(encode::lossless_within(view, limit)?.unwrap_or(tile))
    };
    let tiles = tiling.on_canvas().map(|region| {
        if region.size().width == target.width {
            encode_tile(raster.rows(region.top..region.bottom))
        } else {
            encode_tile(raster.columns(region.left..region.right).view())
        }
    });
    Ok(Normalized {
        tiles: tiles.collect::<Result<_, ImageError>>()?,
        tile_regions: tiling.in_original().collect(),
        ..untiled(image, changes)
    })
}

/// The source's own compressed pixels in a clean container, if they may be kept and all decode.
fn keep_compressed(source: &Source<'_>, policy: &Policy) -> Result<Option<Encoded>, ImageError> {
    let Some((format, file)) = source.codec.clean_file() else { return Ok(None) };
    let limit = match format {
        Format::Png => policy.max_encoded_bytes.min(MAX_LOSSLESS_BYTES),
        _ => policy.max_encoded_bytes,
    };
    if policy.reencode == Reencode::Always
        || file.length() > limit
        || !source.decodes_opaque(Scan::WhileOpaque)?
    {
        return Ok(None);
    }
    Ok(Some(Encoded { bytes: file.to_vec(), format, size: source.header.size, transparent: false }))
}
