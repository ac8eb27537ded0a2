//! A closer look at a box in a picture: cut from its full-size pixels, or drawn again from its page.

use attache_image::{Encoded, Format, ImageRequestPolicy};
use attache_model::document::{Closeup, DocumentKind, FigureId};
use attache_model::{
    DisplayName, DocumentPart, ImagePart, ImageRef, Moment, Part, Region, Role, Selection, Size,
    Span,
};

use super::{Opened, Reader, Subject};
use crate::admit::{Admitted, Content, OpenDocument};
use crate::document::sections_of;
use crate::error::{AdmitError, AdmitErrorKind};
use crate::sight::Sight;
use crate::source::Source;
use crate::stored::read_checked;

/// A thinner box is widened to this, in its own units, so that a point or a line shows something.
const MIN_SIDE: f64 = 8.0;
/// Longer than any picture that is sent, so that limits scale it down to the largest that fits.
const OVERSIZE_SIDE: u32 = 60_000;

/// Where to look closer.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Zoom {
    /// The box's left, top, right and bottom, in the whole picture's [`Sight::grid`].
    pub edges: [f64; 4],
    /// The page or slide, in a document.
    pub page: Option<usize>,
    /// The time, in a recording.
    pub at: Option<Moment>,
}

/// A box that has been mended to lie within its grid.
#[derive(Clone, Copy)]
struct Cut {
    region: Region,
    grid: Size,
}

/// An image file to cut from, and how the picture in it is known.
struct Pixels<'a> {
    file: &'a [u8],
    name: DisplayName,
    /// Where in a document it is from.
    whence: Option<String>,
    /// The size at which the whole picture is stored.
    stored: Size,
    /// Whether the file is a scaled copy, for want of a master.
    is_scaled: bool,
}

impl Reader {
    /// One picture: a box of the subject, enlarged to all that `sight` takes in.
    pub fn zoom(
        &self,
        subject: Subject,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitError> {
        self.with_opened(subject, |opened| self.zoom_opened(opened, zoom, sight))
    }

    /// As [`Self::zoom`], for one of the pictures in a document's view. A PDF's page is drawn
    /// again if its file is still to be had, in the store or unchanged in the project.
    pub fn zoom_in_view(
        &self,
        document: &DocumentPart,
        picture: &ImagePart,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitError> {
        let zoomed = match page_of(picture).and_then(|page| Some((page, self.file_of(document)?))) {
            Some((page, open)) => self.zoom_page(open, Zoom { page: Some(page), ..zoom }, sight),
            None => Err(AdmitErrorKind::OriginalNotKept),
        };
        let zoomed = zoomed.or_else(|reason| match reason {
            reason if reason.is_interruption() => Err(reason),
            _ => self.zoom_stored(picture, zoom, sight),
        });
        zoomed.map_err(|reason| AdmitError::new(document.title(), reason))
    }

    /// The very PDF that a view was made of.
    fn file_of(&self, document: &DocumentPart) -> Option<OpenDocument> {
        let subject = match &document.path {
            _ if document.kind != DocumentKind::Pdf => return None,
            Some(path) if document.original.is_none() => {
                Subject::File(Source::ProjectPath { path: path.into(), lines: None }.into())
            }
            _ => Subject::Attached { part: Part::Document(document.clone()), member: None },
        };
        match self.with_opened(subject, Ok) {
            Ok(Opened::Document(open)) if open.part.id == document.id => Some(open),
            _ => None,
        }
    }

    fn zoom_opened(
        &self,
        opened: Opened,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitErrorKind> {
        match opened {
            // What is not a recording is refused there, and never taken for the frame.
            opened if zoom.at.is_some_and(|at| at.end > 0) => self.zoom_viewed(opened, zoom, sight),
            Opened::Document(open) if open.part.kind == DocumentKind::Pdf => {
                let of_page = |picture: &&ImagePart| page_of(picture) == zoom.page.or(Some(1));
                let in_view = open.part.view.pictures().find(of_page).cloned();
                match (self.zoom_page(open, zoom, sight), in_view) {
                    (Err(AdmitErrorKind::OriginalNotKept), Some(picture)) => {
                        self.zoom_stored(&picture, zoom, sight)
                    }
                    (zoomed, _) => zoomed,
                }
            }
            Opened::Part(Part::Image(image)) => self.zoom_stored(&image, zoom, sight),
            Opened::Part(Part::Inline { row }) => {
                let file = row.image_bytes().ok_or(AdmitErrorKind::NoPicture)?;
                self.zoom_file(&file, row.name().unwrap_or_default(), zoom, sight)
            }
            Opened::Plain(details, Content::Bytes { bytes, .. })
                if Format::sniff(&bytes).is_some() =>
            {
                self.zoom_file(&bytes, details.display_name("image"), zoom, sight)
            }
            opened => self.zoom_viewed(opened, zoom, sight),
        }
    }

    /// Cuts straight from an image file, which spares scaling the whole of it first.
    fn zoom_file(
        &self,
        file: &[u8],
        name: DisplayName,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitErrorKind> {
        let stored = self.admitted_size(file)?;
        self.cut_from(Pixels { file, name, whence: None, stored, is_scaled: false }, zoom, sight)
    }

    fn zoom_stored(
        &self,
        image: &ImagePart,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitErrorKind> {
        let name = &image.attachment.filename;
        let master = image.master.map(|master| self.store.read(master.in_role(Role::Master, name)));
        if let Some(Ok(master)) = master {
            return self.cut_from(Pixels::of(image, &master, true), zoom, sight);
        }
        let copy = read_checked(&*self.store, image.attachment.in_role(Role::Picture));
        self.cut_from(Pixels::of(image, &copy.map_err(AdmitErrorKind::Store)?, false), zoom, sight)
    }

    /// Zooms into the picture that reading gives: a slide's, a frame, or a converted image.
    fn zoom_viewed(
        &self,
        opened: Opened,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitErrorKind> {
        let pages = zoom.page.map(|page| Span::new(page, page));
        let selection = Selection { pages, at: zoom.at, ..Selection::default() };
        let reader = Self { admitter: self.admitter.clone().with_every_picture(), ..self.clone() };
        let content = reader.view_opened(opened, selection)?.content;
        let pictures: Vec<_> = content.parts.iter().flat_map(Part::pictures).collect();
        let image = match pictures[..] {
            [] => return Err(AdmitErrorKind::NoPicture),
            [image] => image,
            _ => return Err(AdmitErrorKind::SeveralPictures { count: pictures.len() }),
        };
        let master = image.master.and_then(|master| content.object(master.id));
        let file = master.or(content.object(image.attachment.id));
        let file = file.ok_or(AdmitErrorKind::NoPicture)?;
        self.cut_from(Pixels::of(image, file, master.is_some()), zoom, sight)
    }

    fn zoom_page(
        &self,
        OpenDocument { mut extraction, part, .. }: OpenDocument,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitErrorKind> {
        let pages = zoom.page.map(|page| Span::new(page, page));
        let numbers = sections_of(extraction.overview(), pages, part.reach)?;
        let page = *numbers.start();
        if page != *numbers.end() {
            return Err(AdmitErrorKind::SeveralPictures { count: numbers.count() });
        }
        if !extraction.section(page, page, usize::MAX)?.masked.is_empty() {
            return Err(AdmitErrorKind::PageHoldsSecret { page });
        }
        let figure = FigureId { section: page, index: 0 };
        let whole = extraction.draw(&[figure])?.pop().ok_or(AdmitErrorKind::NoPicture)??;
        let stored = self.admitted_size(&whole)?;
        let whence = Some(format!("page {page}"));
        let pixels = Pixels { file: &whole, name: part.name, whence, stored, is_scaled: false };

        let cut = Cut::mended(zoom.edges, sight.grid(stored))?;
        let size = self.size_to_fill(cut.within(stored).size(), sight);
        match extraction.draw_closer(Closeup { figure, edges: cut.fractions(), size })? {
            Some(drawn) => {
                let all = Region::covering(attache_image::upright_size(&drawn)?);
                Ok(pixels.answer(self.enlarged(&drawn, all, size, sight)?, cut))
            }
            None => self.cut_from(pixels, zoom, sight),
        }
    }

    fn cut_from(
        &self,
        pixels: Pixels<'_>,
        zoom: Zoom,
        sight: &Sight,
    ) -> Result<Admitted, AdmitErrorKind> {
        let cut = Cut::mended(zoom.edges, sight.grid(pixels.stored))?;
        let region = cut.within(attache_image::upright_size(pixels.file)?);
        let size = self.size_to_fill(region.size(), sight);
        let image = self.enlarged(pixels.file, region, size, sight)?;
        Ok(pixels.answer(image, cut))
    }

    fn enlarged(
        &self,
        file: &[u8],
        region: Region,
        Size { width, height }: Size,
        sight: &Sight,
    ) -> Result<Encoded, AdmitErrorKind> {
        let route = ImageRequestPolicy { max_width: width, max_height: height, ..sight.policy };
        Ok(attache_image::zoom(file, region, &self.admitter.rules().image, &route)?)
    }

    /// The largest size of this shape that is stored, sent and seen with no further scaling.
    fn size_to_fill(&self, shape: Size, sight: &Sight) -> Size {
        let oversize = shape.scaled(OVERSIZE_SIDE, shape.width.max(shape.height).max(1));
        sight.seen(Sight::of_admitted(&self.admitter.rules().image).seen(oversize))
    }

    /// The size at which admission stores the whole of an image file.
    fn admitted_size(&self, file: &[u8]) -> Result<Size, AdmitErrorKind> {
        let upright = attache_image::upright_size(file)?;
        Ok(Sight::of_admitted(&self.admitter.rules().image).seen(upright))
    }
}

/// Which page a picture shows, if it shows a whole one.
fn page_of(picture: &ImagePart) -> Option<usize> {
    picture.description.as_deref()?.strip_prefix("page ")?.parse().ok()
}

impl<'a> Pixels<'a> {
    fn of(image: &ImagePart, file: &'a [u8], is_master: bool) -> Self {
        let stored = image.attachment.size();
        let is_page = image.page && page_of(image).is_some();
        Self {
            file,
            name: image.attachment.filename.clone(),
            whence: image.description.clone().filter(|_| image.page),
            stored,
            is_scaled: !is_master && (is_page || stored != image.origin.size),
        }
    }

    fn answer(self, image: Encoded, Cut { region, grid }: Cut) -> Admitted {
        let Region { left, top, right, bottom } = region;
        let mut remarks = vec![
            format!("zoom of the box {left},{top},{right},{bottom} out of {grid}"),
            "boxes always refer to the whole picture, never to a zoom".to_owned(),
        ];
        if self.is_scaled {
            remarks.push(format!("cut from the {} copy, since no more was kept", self.stored));
        }
        // It goes last, since a long description loses its end.
        remarks.extend(self.whence);
        let attachment = ImageRef::new(&image.bytes, image.format, image.size, self.name);
        let id = attachment.id;
        let mut admitted = Admitted::from(Part::Image(ImagePart {
            transparent: image.transparent,
            description: Some(remarks.join("; ")),
            page: true,
            ..ImagePart::of(attachment)
        }));
        admitted.objects.insert(id, image.bytes);
        admitted
    }
}

impl Cut {
    /// Puts reversed edges in order, and brings those that stray outside back to the border.
    fn mended([left, top, right, bottom]: [f64; 4], grid: Size) -> Result<Self, AdmitErrorKind> {
        let outside = || AdmitErrorKind::BoxOutside { size: grid };
        let (left, right) = mended_side(left, right, grid.width).ok_or_else(outside)?;
        let (top, bottom) = mended_side(top, bottom, grid.height).ok_or_else(outside)?;
        Ok(Self { region: Region { left, top, right, bottom }, grid })
    }

    fn fractions(self) -> [f64; 4] {
        let (Region { left, top, right, bottom }, Size { width, height }) =
            (self.region, self.grid);
        [(left, width), (top, height), (right, width), (bottom, height)]
            .map(|(edge, side)| f64::from(edge) / f64::from(side))
    }

    /// The pixels that the box touches in a picture of this size.
    fn within(self, size: Size) -> Region {
        let start = |edge: u32, side: u32, of: u32| {
            (u64::from(edge) * u64::from(side) / u64::from(of)) as u32
        };
        let end = |edge: u32, side: u32, of: u32| {
            (u64::from(edge) * u64::from(side)).div_ceil(of.into()) as u32
        };
        Region {
            left: start(self.region.left, size.width, self.grid.width),
            top: start(self.region.top, size.height, self.grid.height),
            right: end(self.region.right, size.width, self.grid.width),
            bottom: end(self.region.bottom, size.height, self.grid.height),
        }
    }
}

/// The start and end of a box along one side, unless it misses that side altogether.
fn mended_side(one: f64, other: f64, side: u32) -> Option<(u32, u32)> {
    let side = f64::from(side);
    let (start, end) = (one.min(other).floor(), one.max(other).ceil());
    if !(start < side && (end > 0.0 || start == 0.0)) {
        return None;
    }
    let (start, end) = (start.max(0.0), end.min(side));
    let length = (end - start).max(MIN_SIDE).min(side);
    let start = ((start + end - length) / 2.0).floor().clamp(0.0, side - length);
    Some((start as u32, (start + length) as u32))
}
