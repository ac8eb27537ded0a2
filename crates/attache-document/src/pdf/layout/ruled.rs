//! Finds the tables that are drawn with a grid of rules.

use hayro::kurbo::{Line, Point, Rect};

use super::prose::unwrap;
use super::row::{Item, Row, is_number};
use super::table::Table;
use crate::pdf::spans::Span;

/// In points. Rules that come this close are one, or meet.
const TOLERANCE: f64 = 2.5;
/// More rules than this make a drawing.
const MAX_RULES: usize = 600;

#[derive(Default)]
pub(super) struct Ruled {
    pub tables: Vec<Table>,
    /// Whether there is a grid that is not a table, such as a chart's, a diagram's or a blank form's.
    pub has_other_grid: bool,
}

/// Takes the spans that lie in tables out of `spans`.
pub(super) fn take_tables(rules: impl Iterator<Item = Line>, spans: &mut Vec<&Span>) -> Ruled {
    let rules = merge(rules);
    if rules.len() > MAX_RULES {
        return Ruled { tables: Vec::new(), has_other_grid: true };
    }
    let mut grids = Grid::all(rules);
    grids.retain(|grid| grid.xs.len() > 2 && grid.ys.len() > 2);
    // A table inside a frame takes its text first.
    grids.sort_by(|a, b| a.bounds.area().total_cmp(&b.bounds.area()));
    let mut ruled = Ruled::default();
    for grid in grids {
        let is_inside = |span: &&Span| grid.bounds.contains(span.bounds.center());
        let inside: Vec<_> = spans.iter().copied().filter(is_inside).collect();
        let table = grid.table(&inside);
        if table.is_plausible() {
            spans.retain(|span| !is_inside(span));
            ruled.tables.push(table);
        } else {
            ruled.has_other_grid = true;
        }
    }
    ruled
}

#[derive(Clone, Copy)]
struct Rule {
    is_level: bool,
    /// Its y if it is level, and else its x.
    at: f64,
    from: f64,
    to: f64,
}

impl Rule {
    fn reaches(self, place: f64) -> bool {
        (self.from - TOLERANCE..=self.to + TOLERANCE).contains(&place)
    }

    fn meets(self, other: Self) -> bool {
        self.is_level != other.is_level && self.reaches(other.at) && other.reaches(self.at)
    }

    fn bounds(self) -> Rect {
        if self.is_level {
            Rect::new(self.from, self.at, self.to, self.at)
        } else {
            Rect::new(self.at, self.from, self.at, self.to)
        }
    }
}

/// Joins the pieces of rules that are drawn a cell at a time.
fn merge(lines: impl Iterator<Item = Line>) -> Vec<Rule> {
    let to_rule = |line: Line| {
        let Rect { x0, y0, x1, y1 } = Rect::from_points(line.p0, line.p1);
        let is_level = x1 - x0 > y1 - y0;
        let (at, from, to) = if is_level { (y0, x0, x1) } else { (x0, y0, y1) };
        Rule { is_level, at, from, to }
    };
    let mut pieces: Vec<_> = lines.map(to_rule).filter(|it| it.to - it.from > TOLERANCE).collect();
    pieces.sort_by(|a, b| a.is_level.cmp(&b.is_level).then(a.at.total_cmp(&b.at)));
    let mut rules = Vec::new();
    for in_line in pieces.chunk_by_mut(|a, b| a.is_level == b.is_level && b.at - a.at < TOLERANCE) {
        let at = in_line[0].at;
        in_line.sort_by(|a, b| a.from.total_cmp(&b.from));
        let mut rule = Rule { at, ..in_line[0] };
        for piece in in_line {
            if rule.reaches(piece.from) {
                rule.to = rule.to.max(piece.to);
            } else {
                rules.push(std::mem::replace(&mut rule, Rule { at, ..*piece }));
            }
        }
        rules.push(rule);
    }
    rules
}

/// Rules that are connected to each other.
struct Grid {
    rules: Vec<Rule>,
    bounds: Rect,
    /// The edges of its columns and of its rows, with the outer ones whether drawn or not.
    xs: Vec<f64>,
    ys: Vec<f64>,
}

impl Grid {
    fn all(mut loose: Vec<Rule>) -> Vec<Self> {
        let mut grids = Vec::new();
        while let Some(seed) = loose.pop() {
            let mut rules = vec![seed];
            let mut next = 0;
            while let Some(&rule) = rules.get(next) {
                rules.extend(loose.extract_if(.., |other| rule.meets(*other)));
                next += 1;
            }
            let bounds = rules.iter().fold(seed.bounds(), |all, rule| all.union(rule.bounds()));
            let edges = |is_level: bool, outer: [f64; 2]| {
                let drawn = rules.iter().filter(|rule| rule.is_level == is_level);
                let mut edges: Vec<_> = drawn.map(|rule| rule.at).chain(outer).collect();
                edges.sort_by(f64::total_cmp);
                edges.dedup_by(|next, kept| *next - *kept < TOLERANCE);
                edges
            };
            let xs = edges(false, [bounds.x0, bounds.x1]);
            let ys = edges(true, [bounds.y0, bounds.y1]);
            grids.push(Self { rules, bounds, xs, ys });
        }
        grids
    }

    /// The row or column at `point`. A merged cell counts as the first that it covers.
    fn band_at(&self, point: Point, is_row: bool) -> usize {
        let (edges, across, along) =
            if is_row { (&self.ys, point.y, point.x) } else { (&self.xs, point.x, point.y) };
        let before = self.rules.iter().filter(|rule| {
            rule.is_level == is_row && rule.at <= across && (rule.from..=rule.to).contains(&along)
        });
        let nearest = before.map(|rule| rule.at).fold(edges[0], f64::max);
        edges.partition_point(|&edge| edge <= nearest).clamp(1, edges.len() - 1) - 1
    }

    fn table(&self, spans: &[&Span]) -> Table {
        let mut bands = vec![Vec::new(); self.ys.len() - 1];
        for &span in spans {
            bands[self.band_at(span.bounds.center(), true)].push(Item::Span(span));
        }
        let mut rows = Vec::new();
        for band in bands {
            let lines: Vec<_> = Row::group(band).iter().map(|line| self.cells_of(line)).collect();
            if are_records(&lines) {
                rows.extend(lines);
                continue;
            }

            let cell = |column: usize| unwrap(lines.iter().map(|line| line[column].clone()));
            rows.push((0..self.xs.len() - 1).map(cell).collect());
        }
        Table::new(self.bounds, rows)
    }

    fn cells_of(&self, line: &Row<'_>) -> Vec<String> {
        let mut cells = vec![String::new(); self.xs.len() - 1];
        for span in line.spans() {
            let cell = &mut cells[self.band_at(span.bounds.center(), false)];
            if !cell.is_empty() {
                cell.push(' ');
            }
            cell.push_str(&span.text);
        }
        cells
    }
}

/// Whether lines with no rule between them are rows of their own, as an invoice's items are.
fn are_records(lines: &[Vec<String>]) -> bool {
    let is_record = |line: &&Vec<String>| {
        line.iter().filter(|cell| !cell.is_empty()).count() >= 2
            && line.iter().any(|cell| is_number(cell))
    };
    let records = lines.iter().filter(is_record).count();
    records >= 2 && records * 2 >= lines.len()
}
