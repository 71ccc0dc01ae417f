//! How much can be written to a folder, or kept in memory, without harm to the service.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use bytesize::ByteSize;

const TMPFS: u32 = 0x0102_1994;
const RAMFS: u32 = 0x8584_58f6;
/// What is left for the service's own logs and allocations.
const MARGIN: u64 = 32 << 20;

/// The files of a control group that give its limit and its use, and the line of
/// `memory.stat` with its cache.
struct Accounts {
    limit: &'static str,
    usage: &'static str,
    caches: [&'static str; 2],
}

const VERSION_2: Accounts = Accounts {
    limit: "memory.max",
    usage: "memory.current",
    caches: ["inactive_file", "active_file"],
};
const VERSION_1: Accounts = Accounts {
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    caches: ["total_inactive_file", "total_active_file"],
};

/// The error ends a sentence about the folder. A file in memory counts against the limit of the
/// process that writes it.
pub fn check(folder: &Path, bytes: u64, writer: &Path) -> Result<(), String> {
    let space = rustix::fs::statfs(folder)
        .map_err(|cause| format!("cannot be read ({})", io::Error::from(cause)))?;
    let (kind, free) = (
        space.f_type as u32,
        space.f_bavail.saturating_mul(space.f_bsize as u64),
    );
    // Some kinds of file system have no size.
    if space.f_blocks > 0 && free < bytes + MARGIN {
        return Err(format!("has {} free", ByteSize(free)));
    }
    match matches!(kind, TMPFS | RAMFS).then(|| free_memory(writer)) {
        Some(None) => Err("is in memory, and the limit on that is unknown".into()),
        Some(Some(free)) if free < bytes + MARGIN => {
            Err(format!("is in memory, of which {} is left", ByteSize(free)))
        }
        _ => Ok(()),
    }
}

/// The least that the machine and any control group of a process have left. `process`
/// is its folder in `/proc`.
pub fn free_memory(process: &Path) -> Option<u64> {
    let of_the_machine =
        number_after(&fs::read_to_string("/proc/meminfo").ok()?, "MemAvailable:")? << 10;
    let groups = fs::read_to_string(process.join("cgroup")).unwrap_or_default();
    let Some((accounts, mount, group)) = memory_group(&groups) else {
        return Some(of_the_machine);
    };
    // A container sees its own group at the root. A sidecar does not see its neighbour's at all,
    // except through it.
    let ours = Some(mount.join(group.trim_start_matches('/')))
        .filter(|folder| !group.contains("..") && folder.is_dir());
    let theirs = process.join("root").join(mount.strip_prefix("/").ok()?);
    let folders: Vec<&Path> = match &ours {
        Some(folder) => folder
            .ancestors()
            .take_while(|folder| folder.starts_with(&mount))
            .collect(),
        None if theirs.join(accounts.usage).exists() => vec![&theirs],
        None => return (group == "/").then_some(of_the_machine),
    };
    folders
        .into_iter()
        .filter_map(|folder| left_in(folder, accounts))
        .chain([of_the_machine])
        .min()
}

fn memory_group(groups: &str) -> Option<(&'static Accounts, PathBuf, &str)> {
    let lines = || {
        groups
            .lines()
            .filter_map(|line| line.split_once(':')?.1.split_once(':'))
    };
    let first = lines().find(|(controllers, _)| controllers.split(',').any(|it| it == "memory"));
    let first = first.map(|(_, group)| (&VERSION_1, "/sys/fs/cgroup/memory".into(), group));
    first.or_else(|| {
        Some((
            &VERSION_2,
            "/sys/fs/cgroup".into(),
            lines().find(|(controllers, _)| controllers.is_empty())?.1,
        ))
    })
}

/// `None` if it has no limit. Cached files are given up when the memory is needed.
fn left_in(group: &Path, accounts: &Accounts) -> Option<u64> {
    let number = |file: &str| {
        fs::read_to_string(group.join(file))
            .ok()?
            .trim()
            .parse::<u64>()
            .ok()
    };
    let (limit, statistics) = (
        number(accounts.limit)?,
        fs::read_to_string(group.join("memory.stat")).unwrap_or_default(),
    );
    let cached: u64 = accounts
        .caches
        .iter()
        .filter_map(|key| number_after(&statistics, key))
        .sum();
    Some(
        limit.saturating_sub(
            number(accounts.usage)
                .unwrap_or(limit)
                .saturating_sub(cached),
        ),
    )
}

fn number_after(text: &str, key: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| (words.next() == Some(key)).then(|| words.next()?.parse().ok())?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sidecar_reads_the_limit_of_the_container_beside_it() {
        let process = tempfile::tempdir().unwrap();
        fs::write(process.path().join("cgroup"), "0::/../neighbour\n").unwrap();
        assert_eq!(free_memory(process.path()), None);

        let group = process.path().join("root/sys/fs/cgroup");
        fs::create_dir_all(&group).unwrap();
        let statistics = "anon 600\nshmem 100\ninactive_file 150\nactive_file 50\n";
        for (file, text) in [
            ("memory.max", "1000\n"),
            ("memory.current", "900\n"),
            ("memory.stat", statistics),
        ] {
            fs::write(group.join(file), text).unwrap();
        }
        assert_eq!(free_memory(process.path()), Some(300));
    }
}
