//! Counts list items and numbered headings as Word does, so that "see 4.2" can be followed.

use std::collections::{HashMap, HashSet};

use anydoc::model::MarkerKind;
use office_oxide::docx::{DocxDocument, NumberFormat, NumberingDefinitions};

const LEVELS: usize = 9;
const BULLET: &str = "-";
const MAX_PATTERN_BYTES: usize = 255;

/// What stands before a paragraph.
#[derive(Debug)]
pub(super) struct Label {
    pub(super) depth: usize,
    pub(super) text: String,
}

impl Label {
    pub(super) fn is_bullet(&self) -> bool {
        self.text == BULLET
    }
}

pub(super) struct Numbering<'a> {
    definitions: Option<&'a NumberingDefinitions>,
    /// The last number on each level. Lists of one definition continue each other.
    counters: HashMap<u32, [Option<u32>; LEVELS]>,
    begun: HashSet<(u32, u8)>,
}

impl<'a> Numbering<'a> {
    pub(super) fn new(document: &'a DocxDocument) -> Self {
        let definitions = document.numbering.as_ref();
        Self { definitions, counters: HashMap::new(), begun: HashSet::new() }
    }

    /// Counts one more item of `list`.
    pub(super) fn next(&mut self, list: u32, level: u8) -> Option<Label> {
        let definitions = self.definitions?;
        let instance = definitions.instances.get(&list)?;
        let depth = usize::from(level);
        let Some(definition) = definitions.resolve_level(list, level).filter(|_| depth < LEVELS)
        else {
            return Some(Label { depth, text: BULLET.to_owned() });
        };
        let start = |level| definitions.resolve_start(list, level).unwrap_or(1);

        let counters = self.counters.entry(instance.abstract_num_id).or_default();
        let restarts =
            self.begun.insert((list, level)) && instance.start_overrides.contains_key(&level);
        let last = counters[depth].filter(|_| !restarts);
        counters[depth] = Some(last.map_or_else(|| start(level), |last| last.saturating_add(1)));
        counters[depth + 1..].fill(None);

        if matches!(definition.format, NumberFormat::Bullet)
            || definition.level_text.len() > MAX_PATTERN_BYTES
        {
            return Some(Label { depth, text: BULLET.to_owned() });
        }
        let mut text = definition.level_text.clone();
        for (outer, counter) in (0..=level).zip(counters) {
            let number = *counter.get_or_insert_with(|| start(outer));
            let format = definitions.resolve_level(list, outer).map(|outer| &outer.format);
            text = text.replace(&format!("%{}", outer + 1), &spell(number, format));
        }
        (!text.trim().is_empty()).then_some(Label { depth, text })
    }
}

fn spell(number: u32, format: Option<&NumberFormat>) -> String {
    let kind = match format {
        Some(NumberFormat::None | NumberFormat::Bullet) => return String::new(),
        Some(NumberFormat::LowerLetter) => MarkerKind::LowerAlpha,
        Some(NumberFormat::UpperLetter) => MarkerKind::UpperAlpha,
        Some(NumberFormat::LowerRoman) => MarkerKind::LowerRoman,
        Some(NumberFormat::UpperRoman) => MarkerKind::UpperRoman,
        _ => MarkerKind::Decimal,
    };
    kind.ordinal(number.into())
}
