//! A short name for each JVM, from the paths of its dumps.

use std::path::{Path, PathBuf};

use hashbrown::HashMap;

/// The highest folder that has this JVM's dumps and no other's, or else its first file. What all
/// share is left out.
pub fn of_each(jvms: &[&[PathBuf]]) -> Vec<String> {
    let mut users: HashMap<&Path, Vec<usize>> = HashMap::new();
    for (jvm, files) in jvms.iter().enumerate() {
        for folder in files.iter().flat_map(|file| file.ancestors()) {
            let users = users.entry(folder).or_default();
            users.extend((users.last() != Some(&jvm)).then_some(jvm));
        }
    }
    let name = |files: &&[PathBuf]| {
        let is_shared_by_all = |folder: &&Path| users[*folder].len() == jvms.len();
        let own = files[0]
            .ancestors()
            .take_while(|folder| users[*folder].len() == 1);
        let own = own
            .filter(|folder| folder.file_name().is_some())
            .last()
            .unwrap_or(&files[0]);
        let shared = own
            .ancestors()
            .skip(1)
            .find(is_shared_by_all)
            .unwrap_or(Path::new(""));
        own.strip_prefix(shared)
            .unwrap_or(own)
            .display()
            .to_string()
    };
    jvms.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(jvms: &[&[&str]]) -> Vec<String> {
        let files: Vec<Vec<PathBuf>> = jvms
            .iter()
            .map(|files| files.iter().map(PathBuf::from).collect())
            .collect();
        of_each(&files.iter().map(Vec::as_slice).collect::<Vec<_>>())
    }

    #[test]
    fn a_jvm_is_named_by_what_sets_its_path_apart() {
        assert_eq!(
            names(&[
                &["/d/pod-1/tmp/heap", "/d/pod-1/tmp/threads"],
                &["/d/pod-2/tmp/heap"]
            ]),
            ["pod-1", "pod-2"]
        );
        assert_eq!(
            names(&[&["d/a.hprof", "d/a.txt"], &["d/b.hprof"]]),
            ["a.hprof", "b.hprof"]
        );
        assert_eq!(
            names(&[&["eu/1/heap"], &["eu/2/heap"], &["/us/heap"]]),
            ["eu/1", "eu/2", "/us"]
        );
    }
}
