//! The commands that go on from this one, ready to be pasted into a shell.

use std::path::Path;

use attache_content::Selection;
use clap::ValueEnum;

use crate::cli::ReadArgs;
use crate::remedies::quoted;

/// Reads `selection` of the file, or of what lies at `member` inside it, such as `/a.pdf`.
pub(super) fn for_part(args: &ReadArgs, member: &str, selection: Selection) -> String {
    command(args, member, selection, Vec::new())
}

pub(super) fn for_every_match(args: &ReadArgs) -> String {
    let mut search = vec!["--find".to_owned()];
    search.extend(args.find.clone());
    search.push("--all".to_owned());
    command(args, "", args.selection(), search)
}

fn command(args: &ReadArgs, member: &str, selection: Selection, more: Vec<String>) -> String {
    let file = format!("{}{member}", args.file.to_string_lossy());
    let looks_like_flag = file.len() > 1 && file.starts_with('-');
    let mut words = vec![if looks_like_flag { format!("./{file}") } else { file }];

    let pictures = args.reading.pictures.and_then(|pictures| pictures.to_possible_value());
    let values = [
        ("--pages", selection.pages.map(|pages| pages.to_string())),
        ("--lines", selection.lines.map(|lines| lines.to_string())),
        ("--column", selection.column.map(|column| column.to_string())),
        ("--at", selection.at.map(|at| at.to_string())),
        ("--pictures", pictures.map(|pictures| pictures.get_name().to_owned())),
        ("--encoding", args.reading.encoding.map(|encoding| encoding.name().to_owned())),
        ("--out", args.out.as_ref().map(|folder| folder.to_string_lossy().into_owned())),
    ];
    for (flag, value) in values {
        words.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
    }
    words.extend(more);
    let switches = [
        ("--convert", args.reading.convert),
        ("--allow-denied", args.reading.allow_denied),
        ("--json", args.json),
    ];
    words.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()));

    let words: Vec<_> = words.iter().map(|word| quoted(word)).collect();
    let pipe = if args.file == Path::new("-") { "pipe it again into " } else { "" };
    format!("{pipe}attache read {}", words.join(" "))
}
