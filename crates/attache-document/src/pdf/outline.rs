//! Turns bookmarks into headings with page numbers.

use std::collections::{HashMap, HashSet};

use attache_model::document::Heading;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, MaybeRef, Object, ObjectIdentifier};

use super::objects::{catalog, words};

const MAX_BOOKMARKS: usize = 10_000;

pub(super) fn of(pdf: &Pdf) -> Vec<Heading> {
    let catalog = catalog(pdf);
    let first = catalog.get::<Dict<'_>>("Outlines").and_then(|root| root.get::<Dict<'_>>("First"));
    let Some(first) = first else { return Vec::new() };
    let destinations = Destinations::of(pdf, &catalog);
    let mut headings = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![(first, 1)];
    while let Some((bookmark, level)) = pending.pop() {
        if seen.len() == MAX_BOOKMARKS || !seen.insert(bookmark.obj_id()) {
            continue;
        }
        let title = bookmark.get("Title").and_then(words);
        if let Some((title, at)) = title.zip(destinations.page_of(&bookmark)) {
            headings.push(Heading { level, title, at });
        }
        pending.extend(bookmark.get("Next").map(|next| (next, level)));
        pending.extend(bookmark.get("First").map(|child| (child, level + 1)));
    }
    headings
}

struct Destinations<'a> {
    pdf: &'a Pdf,
    page_numbers: HashMap<ObjectIdentifier, usize>,
    /// Left unresolved, because a long manual names far more places than it bookmarks.
    named: HashMap<Vec<u8>, MaybeRef<Object<'a>>>,
}

impl<'a> Destinations<'a> {
    fn of(pdf: &'a Pdf, catalog: &Dict<'a>) -> Self {
        let numbered = pdf.pages().iter().zip(1..);
        let page_numbers =
            numbered.filter_map(|(page, number)| Some((page.raw().obj_id()?, number))).collect();

        let listed: Dict<'_> = catalog.get("Dests").unwrap_or_default();
        let mut named: HashMap<_, _> =
            listed.entries().map(|(name, place)| (name.to_vec(), place)).collect();
        let tree = catalog.get::<Dict<'_>>("Names").and_then(|names| names.get("Dests"));
        let mut pending: Vec<Dict<'_>> = tree.into_iter().collect();
        let mut seen = HashSet::new();
        while let Some(node) = pending.pop() {
            if let Some(kids) = node.get::<Array<'_>>("Kids") {
                pending.extend(kids.iter::<Dict<'_>>().filter(|kid| seen.insert(kid.obj_id())));
            }
            let Some(pairs) = node.get::<Array<'_>>("Names") else { continue };
            let mut pairs = pairs.raw_iter();
            while let Some((name, place)) = pairs.next().zip(pairs.next()) {
                if let Some(Object::String(name)) = resolve(pdf, &name) {
                    named.insert(name.as_bytes().to_vec(), place);
                }
            }
        }
        Self { pdf, page_numbers, named }
    }

    fn page_of(&self, bookmark: &Dict<'a>) -> Option<usize> {
        let target = bookmark.get("Dest").or_else(|| bookmark.get::<Dict<'_>>("A")?.get("D"))?;
        let look_up = |name: &[u8]| resolve(self.pdf, self.named.get(name)?);
        let place = match target {
            Object::Name(name) => look_up(&name)?,
            Object::String(name) => look_up(name.as_bytes())?,
            place => place,
        };
        let place: Array<'_> = match place {
            Object::Dict(wrapper) => wrapper.get("D")?,
            place => place.into_array()?,
        };
        let page = place.raw_iter().next()?.as_obj_ref()?;
        self.page_numbers.get(&page.into()).copied()
    }
}

fn resolve<'a>(pdf: &'a Pdf, object: &MaybeRef<Object<'a>>) -> Option<Object<'a>> {
    match object {
        MaybeRef::Ref(id) => pdf.xref().get((*id).into()),
        MaybeRef::NotRef(object) => Some(object.clone()),
    }
}
