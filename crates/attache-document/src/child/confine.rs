//! What the child gives up before it reads a byte of a stranger's file.

pub(super) const MAX_MEMORY_BYTES: u64 = 1536 << 20;

/// Does all that this system allows. Threads that are started afterwards are confined too.
pub(super) fn confine() {
    #[cfg(unix)]
    limit_resources();
    // A kernel without Landlock, or a container that forbids it, still reads documents.
    #[cfg(target_os = "linux")]
    let _ = give_up_files_and_network();
}

#[cfg(unix)]
fn limit_resources() {
    use rustix::process::{Resource, Rlimit, setrlimit};

    /// For all requests together. It holds while the parent, which keeps the clock, is suspended.
    const MAX_PROCESSOR_SECONDS: u64 = 600;

    for (resource, limit) in [
        (Resource::Data, MAX_MEMORY_BYTES),
        (Resource::Cpu, MAX_PROCESSOR_SECONDS),
        (Resource::Core, 0),
        (Resource::Fsize, 0),
    ] {
        let limit =
            rustix::process::getrlimit(resource).current.map_or(limit, |old| old.min(limit));
        // Lowering a limit is always allowed, where the system has that limit.
        let _ = setrlimit(resource, Rlimit { current: Some(limit), maximum: Some(limit) });
    }
}

#[cfg(target_os = "linux")]
fn give_up_files_and_network() -> Result<(), landlock::RulesetError> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
        path_beneath_rules,
    };

    /// A PDF may name a font and not hold it.
    const FONT_FOLDERS: [&str; 2] = ["/usr/share/fonts", "/usr/local/share/fonts"];
    /// An older kernel enforces as much of it as it knows.
    const VERSION: ABI = ABI::V10;

    Ruleset::default()
        .handle_access(AccessFs::from_all(VERSION))?
        .handle_access(AccessNet::from_all(VERSION))?
        .scope(Scope::from_all(VERSION))?
        .create()?
        .add_rules(path_beneath_rules(FONT_FOLDERS, AccessFs::ReadFile | AccessFs::ReadDir))?
        .restrict_self()?;
    Ok(())
}
