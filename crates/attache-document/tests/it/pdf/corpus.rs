use attache_model::document::Section;

use crate::support::open;

fn page(name: &str, number: usize) -> Section {
    let file = std::fs::read(attache_testkit::corpus("documents").join(name))
        .expect("the corpus file is readable");
    open(name, &file)
        .expect("the corpus file is readable")
        .read(number..=number, usize::MAX)
        .expect("the corpus file is readable")
        .remove(0)
}

#[test]
#[ignore = "needs ATTACHE_CORPUS"]
fn real_pages_give_their_words_and_ask_for_a_picture_only_if_they_need_one() {
    for (name, number, words, is_needed) in [
        ("multi-column-2p.pdf", 1, "outperforms a strong Lucene-BM25 system", false),
        ("copy-protected.pdf", 1, "A Unified Toolkit for Deep Learning Based Document", false),
        ("code_and_formula.pdf", 2, "a^2 + 8 = 12", true),
        ("pdf-with-ocr-text.pdf", 1, "keep you posted on the progress", true),
        ("right_to_left_01.pdf", 1, "تحسين الإنتاجية وحل المشكلات", true),
        ("redp5110_sampled.pdf", 9, "| DUMP PLAN CACHE procedure | X |  | X |  |  |", true),
        ("redp5110_sampled.pdf", 13, "    THEN EMPLOYEES . DATE_OF_BIRTH\n", false),
    ] {
        let page = page(name, number);
        assert!(page.text.contains(words), "{name}: {}", page.text);
        assert_eq!(page.figures[0].is_needed, is_needed, "{name}");
    }
    assert!(!page("redp5110_sampled.pdf", 1).text.contains("Front cover"));
}
