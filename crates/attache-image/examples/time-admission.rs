//! `time-admission OUT FILE` saves the admitted file in the folder `OUT`. It prints the best of five
//! admissions in milliseconds, then the time of a plain decode, resize and encode with `image`.

#![allow(clippy::print_stdout, reason = "a benchmark reports")]

use std::error::Error;
use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use attache_image::{Policy, normalize};
use attache_testkit::images::plain_recipe;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [out, file] = &arguments[..] else { return Err("name a folder and an image".into()) };
    let bytes = std::fs::read(file)?;
    let admit = || normalize(&bytes, &Policy::default());
    println!("{} {}", best_of(5, admit), best_of(1, || plain_recipe(&bytes)));
    std::fs::write(out.join(file.file_name().unwrap_or_default()), admit()?.image.bytes)?;
    Ok(())
}

fn best_of<T>(runs: usize, work: impl Fn() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64() * 1e3
    };
    (0..runs).map(time).fold(f64::INFINITY, f64::min)
}
