//! How much host memory is left.
//!
//! Linux grants mappings that it cannot back, and kills the process that touches them.

use std::fs;
use std::path::Path;

/// From this size on, reading the system's figures costs nothing beside touching the pages.
pub(crate) const LARGE: usize = 16 << 20;

/// Whether `bytes` are known not to fit. Memory counts as taken only once it has been touched.
pub(crate) fn exceeds_available(bytes: usize) -> bool {
    bytes >= LARGE && available(Path::new("/")).is_some_and(|left| bytes as u64 > left)
}

fn available(root: &Path) -> Option<u64> {
    let machine = fs::read_to_string(root.join("proc/meminfo")).ok()?;
    let bytes = |key| field(&machine, key).map(|kib| kib * 1024);
    let groups = fs::read_to_string(root.join("proc/self/cgroup")).unwrap_or_default();
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/")).unwrap_or_default();
    // The limit of every enclosing group holds too.
    let memory = (Path::new(own).ancestors())
        .filter_map(|group| headroom(&root.join("sys/fs/cgroup").join(group)))
        .fold(bytes("MemAvailable:")?, u64::min);
    Some(memory + bytes("SwapFree:")?)
}

/// What a version 2 control group can still take, if it has a limit. Cached files give way.
fn headroom(group: &Path) -> Option<u64> {
    let read = |name| fs::read_to_string(group.join(name)).ok();
    let number = |name| read(name)?.trim().parse::<u64>().ok();
    let (limit, used) = (number("memory.max")?, number("memory.current")?);
    let uses = read("memory.stat")?;
    let cached = field(&uses, "active_file ")? + field(&uses, "inactive_file ")?;
    Some(limit.saturating_sub(used.saturating_sub(cached)))
}

fn field(text: &str, key: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        assert_eq!(available(root.path()), None);

        write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   100 kB\nSwapFree: 1 kB\n");
        assert_eq!(available(root.path()), Some(101 * 1024));

        write("proc/self/cgroup", "1:cpu:/other\n0::/job/step\n");
        write("sys/fs/cgroup/job/step/memory.max", "max\n");
        write("sys/fs/cgroup/job/memory.max", "9000\n");
        write("sys/fs/cgroup/job/memory.current", "8000\n");
        write("sys/fs/cgroup/job/memory.stat", "anon 7500\ninactive_file 300\nactive_file 200\n");
        assert_eq!(available(root.path()), Some(1500 + 1024));
    }
}
