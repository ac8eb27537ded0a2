//! `request FILE` prints the body of a request that asks Claude about the file.

use std::io::Write;

use attache_content::wire::Catalogue;
use attache_content::{Attachment, Packer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("name a file")?;
    let route = Catalogue::builtin().route("anthropic/claude-sonnet-5-6")?;
    let packer = Packer::new(".")?;
    let request = packer.request(&route, "What is this?", vec![Attachment::path(file)])?;
    // Post it to `route.endpoint()` with `route.request_headers(Some(key))`.
    Ok(std::io::stdout().write_all(&request.body)?)
}
