//! `request FILE` prints the body of a request that asks Claude about the file.

use std::io::Write;

use attache_content::wire::Catalogue;
use attache_content::{Admitter, Assembler, Attachment, Conversation, Layout, Rules, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("name a file")?;
    let admitter = Admitter::new(".".as_ref(), Rules::default())?;
    let prompt = admitter.prompt("What is this?", vec![Attachment::path(file)])?;
    let folder = tempfile::tempdir()?;
    let store = Store::new(folder.path());
    prompt.publish(&store)?;

    let route = Catalogue::builtin().route("anthropic/claude-sonnet-5-6")?;
    let assembler = Assembler::new(&store, &admitter.rules().image, &route);
    let request = assembler.assemble(&Conversation::of(prompt.parts), &Layout::default())?;
    // Post it to `route.endpoint()` with `route.request_headers(Some(key))`.
    Ok(std::io::stdout().write_all(&request.body)?)
}
