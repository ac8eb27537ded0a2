//! Files that every front end is tried with. Each holds a password that no model may get.

use attache_testkit::images::{photo, png};
use serde_json::json;

use crate::listening::base64;

pub(crate) const PASSWORD: &str = "q7Rv2mXw9Lk4";

fn address() -> String {
    format!("postgres://app:{PASSWORD}@db.internal/weather")
}

/// Two cells: the word `rainfall`, and a plot.
pub(crate) fn notebook() -> String {
    let plot = json!({
        "output_type": "display_data",
        "metadata": {},
        "data": { "image/png": base64(&png(&photo(120, 80))) },
    });
    let cells = json!([
        { "cell_type": "markdown", "metadata": {}, "source": format!("rainfall from {}", address()) },
        { "cell_type": "code", "metadata": {}, "execution_count": 1, "source": "plot()", "outputs": [plot] },
    ]);
    json!({ "cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4 }).to_string()
}

/// 5,001 lines, of which the last is `step 5000`.
pub(crate) fn long_log() -> String {
    let steps: String = (1..=5000).map(|step| format!("step {step}\n")).collect();
    format!("connecting to {}\n{steps}", address())
}
