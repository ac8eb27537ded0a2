//! An element of a page, in a form that CSS selectors can match.

use markup5ever_rcdom::{Handle, NodeData};
use simplecss::{AttributeOperator, PseudoClass};

/// A node, with the way to its parent and its siblings.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub(super) siblings: &'a [Handle],
    pub(super) index: usize,
    pub(super) parent: Option<&'a Element<'a>>,
}

impl<'a> Element<'a> {
    pub(super) fn node(&self) -> &'a Handle {
        &self.siblings[self.index]
    }
}

impl simplecss::Element for Element<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.parent.copied()
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        let index = self.siblings[..self.index].iter().rposition(|node| !name(node).is_empty())?;
        Some(Self { index, ..*self })
    }

    fn has_local_name(&self, wanted: &str) -> bool {
        name(self.node()).eq_ignore_ascii_case(wanted)
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        attribute(self.node(), name).is_some_and(|value| operator.matches(&value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass<'_>) -> bool {
        class == PseudoClass::FirstChild && self.prev_sibling_element().is_none()
    }
}

/// An element's name, which is empty for any other node.
pub(super) fn name(node: &Handle) -> &str {
    match &node.data {
        NodeData::Element { name, .. } => &name.local,
        _ => "",
    }
}

pub(super) fn attribute(node: &Handle, name: &str) -> Option<String> {
    let NodeData::Element { attrs, .. } = &node.data else { return None };
    let attributes = attrs.borrow();
    attributes.iter().find(|found| &*found.name.local == name).map(|found| found.value.to_string())
}

/// `node` and all that it holds, in the page's order.
pub(super) fn descendants(node: &Handle) -> impl Iterator<Item = Handle> {
    let mut waiting = vec![node.clone()];
    std::iter::from_fn(move || {
        let next = waiting.pop()?;
        waiting.extend(next.children.borrow().iter().rev().cloned());
        Some(next)
    })
}

pub(super) fn text(node: &Handle) -> String {
    let mut text = String::new();
    for node in descendants(node) {
        if let NodeData::Text { contents } = &node.data {
            text.push_str(&contents.borrow());
        }
    }
    text
}
