use attache_model::document::{Document, ParseError, Section};
use serde_json::{Value, json};

use crate::samples::{base64, first_figure, opened, refusal, square_png};

fn notebook(cells: Value) -> (Box<dyn Document>, Vec<Section>) {
    let metadata = json!({"language_info": {"name": "python"}, "authors": ["SECRET"]});
    opened("a.ipynb", json!({"cells": cells, "metadata": metadata}).to_string().as_bytes())
}

fn result(data: Value) -> Section {
    notebook(json!([{"cell_type": "code", "outputs": [{"data": data}]}])).1.remove(0)
}

#[test]
fn a_cell_gives_its_source_output_error_and_plot() {
    let (mut document, cells) = notebook(json!([
        {"cell_type": "markdown", "source": "# Pumps"},
        {"cell_type": "code", "source": ["fit()\n", "plot()"], "outputs": [
            {"text": ["10%\r100%\r\n", "\u{1b}[32mdone\u{1b}[0m\n"]},
            {"data": {"image/png": base64(&square_png(100)) + "\n", "text/plain": "<Figure>"}},
            {"ename": "KeyError", "traceback": ["line 2", "\u{1b}[31mKeyError\u{1b}[0m: 'x'"]},
        ]},
    ]));
    assert_eq!(cells[1].title.as_deref(), Some("code"));
    assert_eq!(
        cells[1].text,
        "```python\nfit()\nplot()\n```\n\n```output\n100%\ndone\n```\n\n\
         ```output\nline 2\nKeyError: 'x'\n```\n"
    );
    assert_eq!(cells[1].figures[0].after_lines, 9);
    assert_eq!(first_figure(&mut *document, 2), square_png(100));
    assert_eq!(document.overview().outline[0].title, "Pumps");
}

#[test]
fn base64_becomes_a_figure_wherever_it_stands() {
    let png = base64(&square_png(100));
    let url = format!("data:image/png;base64,{png}");
    let (mut document, cells) = notebook(json!([
        {"cell_type": "markdown", "source": format!("![a]({url})")},
        {"cell_type": "markdown", "source": "![b](attachment:my%20plot.png)",
         "attachments": {"my plot.png": {"image/png": png}, "unused.png": {"image/png": png}}},
        {"cell_type": "code", "outputs": [{"data": {"text/html": format!("<img src='{url}'>")}}]},
    ]));
    assert_eq!(cells[0].text, "![a](data:image/png;base64,…)\n");
    for (cell, number) in cells.iter().zip(1..) {
        assert!(!cell.text.contains(&png[..16]));
        assert_eq!(cell.figures.len(), 1);
        assert_eq!(first_figure(&mut *document, number), square_png(100));
    }
}

#[test]
fn a_rich_output_gives_what_can_be_sent_and_names_what_cannot() {
    let table = result(json!({"text/html": "<table><tr><th><th>a</table>", "text/plain": "a"}));
    assert_eq!(table.text, "|  | a |\n|---|---|\n");
    for media_type in ["image/svg+xml", "text/html"] {
        let drawn = result(json!({media_type: "<script>draw()</script>", "text/plain": "Chart"}));
        assert_eq!((drawn.text.as_str(), drawn.gaps.len()), ("```output\nChart\n```\n", 1));
    }
}

#[test]
fn what_is_folded_away_is_counted() {
    let cell = |flag: &str| {
        json!({"cell_type": "code", "source": "in", "outputs": [{"text": "out"}],
               "metadata": {"jupyter": {flag: true}}})
    };
    let (_, cells) = notebook(json!([cell("source_hidden"), cell("outputs_hidden")]));
    assert_eq!(cells[0].text, "```output\nout\n```\n");
    assert_eq!(cells[1].text, "```python\nin\n```\n");
    assert!(cells.iter().all(|cell| cell.hidden.to_string() == "1 hidden cell"));
}

#[test]
fn a_cut_or_outdated_notebook_is_refused_by_its_cause() {
    assert!(matches!(refusal("a.ipynb", br#"{"cells": [{"#), ParseError::Damaged { .. }));
    let old = refusal("a.ipynb", br#"{"nbformat": 3, "worksheets": []}"#);
    assert!(old.to_string().contains("format 3"));
}

#[test]
fn plots_in_a_row_each_have_a_line_of_their_own() {
    let plot = json!({"data": {"image/png": base64(&square_png(100))}});
    let cell = json!({"cell_type": "code", "source": "plot()", "outputs": [plot, plot, plot]});
    let cell = notebook(json!([cell])).1.remove(0);
    let places: Vec<_> = cell.figures.iter().map(|figure| figure.after_lines).collect();
    assert_eq!((places, cell.text.lines().count()), (vec![3, 4, 5], 5));
}
