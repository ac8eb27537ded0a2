//! The scripted provider as a process, for checks in other languages. It prints its address, and
//! lives until its standard input closes. Paths under `/control` script it.

fn main() {
    println!("{}", attache_testkit::provider::Provider::start().origin());
    let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
}
