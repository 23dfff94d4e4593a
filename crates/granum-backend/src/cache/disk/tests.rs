use std::thread;

use tempfile::{TempDir, tempdir};

use super::*;
use crate::{Error, ErrorKind};

fn empty_cache() -> (TempDir, DiskCache) {
    let root = tempdir().unwrap();
    let cache = DiskCache { directory: Some(root.path().join("granum")) };
    (root, cache)
}

fn get(cache: &DiskCache, key: &[&str], if_missing: &str) -> String {
    String::from_utf8(cache.get_or_build(key, || Ok(if_missing.into())).unwrap()).unwrap()
}

fn path_of(cache: &DiskCache, key: &[&str]) -> PathBuf {
    cache.entry(key).path_in(cache.directory.as_ref().unwrap())
}

#[test]
fn each_key_is_built_once() {
    let (_root, cache) = empty_cache();
    assert_eq!(get(&cache, &["ab", "c"], "first"), "first");
    assert_eq!(get(&cache, &["a", "bc"], "second"), "second");
    assert_eq!(get(&cache, &["ab", "c"], "unused"), "first");
}

#[test]
fn only_the_owner_has_access() {
    let (_root, cache) = empty_cache();
    get(&cache, &["key"], "code");
    let mode = |path: &Path| path.metadata().unwrap().mode() & 0o777;
    let path = path_of(&cache, &["key"]);
    assert_eq!((mode(path.parent().unwrap()), mode(&path)), (0o700, 0o600));
}

#[test]
fn any_damage_is_repaired() {
    let (_root, cache) = empty_cache();
    get(&cache, &["key"], "code");
    get(&cache, &["other"], "other code");
    let path = path_of(&cache, &["key"]);
    let intact = fs::read(&path).unwrap();

    let mut damaged = vec![fs::read(path_of(&cache, &["other"])).unwrap(), intact.repeat(2)];
    for position in 0..intact.len() {
        let mut flipped = intact.clone();
        flipped[position] ^= 1;
        damaged.extend([flipped, intact[..position].to_vec()]);
    }
    for bytes in damaged {
        fs::write(&path, bytes).unwrap();
        assert_eq!(get(&cache, &["key"], "rebuilt"), "rebuilt");
        assert_eq!(get(&cache, &["key"], "unused"), "rebuilt");
    }
}

#[test]
fn an_entry_that_the_driver_rejects_is_replaced() {
    let (_root, cache) = empty_cache();
    get(&cache, &["key"], "stale");
    let load = |bytes: Vec<u8>| match &bytes[..] {
        b"stale" => Err(Error::new(ErrorKind::Driver, "rejected")),
        _ => Ok(bytes),
    };
    assert_eq!(cache.load_or_build(&["key"], || Ok("fresh".into()), load).unwrap(), b"fresh");
    assert_eq!(get(&cache, &["key"], "unused"), "fresh");
}

#[test]
fn a_failed_build_stores_nothing() {
    let (_root, cache) = empty_cache();
    let error = Error::new(ErrorKind::Driver, "no");
    assert_eq!(cache.get_or_build(&["key"], || Err(error.clone())), Err(error));
    assert_eq!(get(&cache, &["key"], "code"), "code");
}

#[test]
fn readers_never_see_half_a_write() {
    let (_root, cache) = empty_cache();
    let entry = &cache.entry(&["key"]);
    thread::scope(|scope| {
        for byte in 0..8 {
            scope.spawn(move || {
                for _ in 0..20 {
                    entry.write(&[byte; 10_000]);
                    let contents = entry.read().unwrap();
                    assert_eq!(contents, [contents[0]; 10_000]);
                }
            });
        }
    });
}
