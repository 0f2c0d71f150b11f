//! Nothing that is put in the cache directory makes rocwrap touch what is outside it, wait, or read without end.

use std::{fs, path::Path};

use memchr::memmem;

use crate::{need, project::Project};

/// Gives each command a minute and 2 GB, which anything unbounded would exceed.
fn bounded(project: &Project, line: &str) -> crate::support::Outcome {
    project.run_words(["sh", "-c", &format!("ulimit -v 2000000 && exec timeout -s KILL 60 {line}")])
}

#[test]
fn links_fifos_and_huge_files_at_any_level() {
    let project = need!(Project::on_one_system());
    let object = project.uncached("").1.unwrap();
    project.ok(&project.line(""));
    project.ok("cp -a cache filled");
    let outside = || project.ok("find outside -printf '%p %s %m %T@\\n' -type f -exec cksum {} ;");
    // `$p` is the path in the cache, and `$twin` a valid copy of it outside.
    let for_any =
        ["ln -s $twin $p", "ln -s $twin.new $p", "ln -s /dev/zero $p", "mkfifo $p", "truncate -s 1T $p"];
    let for_files =
        ["ln $twin $p", "ln outside/notes $p", "mkdir $p", "head -c 8 $twin >$p; truncate -s 1999M $p"];
    for (paths, are_files) in
        [("statistics-v1 recount entries/*/*", true), ("entries/*", false), ("entries", false)]
    {
        for plant in for_any.iter().chain(for_files.iter().filter(|_| are_files)) {
            let script = format!(
                "set -e; rm -rf cache outside; cp -a filled cache; cp -a filled outside
                 echo mine >outside/notes; touch outside/recount; find outside -exec touch -d 2001-01-01 {{}} +
                 for name in $(cd cache; echo {paths}); do p=cache/$name twin=$PWD/outside/$name; rm -rf $p; {plant}; done"
            );
            project.run_words(["sh", "-c", &script]).ok();
            let before = outside();
            bounded(&project, "rocwrap cache stats").quiet();
            bounded(&project, &project.line("")).quiet();
            assert!(project.read("k.o") == object);
            for command in ["stats --zero", "trim --to 1KB", "clear"] {
                bounded(&project, &format!("rocwrap cache {command}")).quiet();
            }
            assert_eq!(outside(), before, "{plant} at {paths}");
        }
    }
}

#[test]
fn the_directory_itself_may_be_a_link() {
    let project = need!(Project::on_one_system());
    fs::create_dir(project.path("elsewhere")).unwrap();
    project.link("cache", "elsewhere");
    project.check("").are("command.miss");
    project.check("").are("command.hit");
}

/// Replaces `old` in the value of every entry, and gives the entries valid checksums again.
fn forge(project: &Project, old: &[u8], new: &[u8]) {
    let mut forged = 0;
    for path in project.files_under("cache/entries") {
        let entry = fs::read(&path).unwrap();
        let (packed, bytes): (&[u8], _) = postcard::take_from_bytes(&entry[40..]).unwrap();
        let mut value = lz4_flex::block::decompress_size_prepended(packed).unwrap();
        while let Some(at) = memmem::find(&value, old) {
            value.splice(at..at + old.len(), new.iter().copied());
            forged += 1;
        }
        let packed = lz4_flex::block::compress_prepend_size(&value);
        let content = [&postcard::to_stdvec(&packed).unwrap(), bytes].concat();
        Project::reseal(&path, &content);
    }
    assert!(forged > 0, "no entry holds {old:?}");
}

fn stored(value: impl serde::Serialize) -> Vec<u8> {
    postcard::to_stdvec(&value).unwrap()
}

#[test]
fn an_entry_cannot_choose_the_files_that_are_written() {
    let project = need!(Project::on_one_system());
    project.write("victim", "mine");
    // Being named on the command line does not make a file an output.
    let flags = "-MD -MT victim";
    project.check(flags);
    let size = project.read("k.o").len() as u64;
    let outputs = |path: &str, size: u64, executable: bool, depfile: &str| {
        stored((path, size, executable, Some(depfile)))
    };
    for forged in [
        outputs("victim", size, false, "k.d"),
        outputs("k.o", size, false, "victim"),
        outputs("k.o", size, true, "k.d"),
        outputs("k.o", 3 << 30, false, "k.d"),
    ] {
        forge(&project, &outputs("k.o", size, false, "k.d"), &forged);
        project.check(flags).are("command.assembled store.damaged=0");
        assert_eq!(project.text("victim"), "mine");
    }
}

#[test]
fn an_object_is_not_unpacked_past_its_stated_size() {
    let project = need!(Project::on_one_system());
    project.check("");
    let (path, size) = ("k.o", project.read("k.o").len() as u64);
    forge(&project, &stored((&path, size)), &stored((&path, size - 1)));
    project.check("").are("command.assembled");
}

#[test]
fn every_way_to_name_the_outputs_still_gives_a_whole_hit() {
    let project = need!(Project::on_one_system());
    project.write("src/a.b.hip", project.read("k.hip"));
    fs::create_dir(project.path("out")).unwrap();
    for (flags, files) in [
        ("-MD", "a.b.o a.b.d"),
        ("-MMD -oout/x.y.obj", "out/x.y.obj out/x.y.d"),
        ("-MD --output=out/bare", "out/bare out/bare.d"),
        ("-MD -MF first -MFout/last", "a.b.o out/last"),
        ("-Wp,-MD,out/wp", "a.b.o out/wp"),
        ("-Wp,-dependency-file,out/direct,-MT,x", "a.b.o out/direct"),
        ("-Xclang -dependency-file -Xclang out/front -MD -MF unused", "a.b.o out/front"),
        ("-MF unused", "a.b.o"),
        ("--cuda-device-only --no-gpu-bundle-output -o out/code", "out/code"),
    ] {
        for _ in 0..2 {
            project.counts();
            project.ok(&format!("{} -c src/a.b.hip {flags}", project.compiler));
            project.ok(&format!("rm {files}"));
        }
        assert_eq!(project.counts().of("command.hit"), 1, "{flags}");
    }
}

#[test]
fn an_input_that_an_entry_names_is_not_read_without_end() {
    let project = need!(Project::on_one_system());
    let header = project.write("value.h", "#define VALUE 1\n");
    project.source_of_value(&format!("#include {header:?}"));
    project.check("");
    let object = project.read("k.o");
    project.ok("mkfifo fifo");
    project.ok("truncate -s 1T sparse");
    for path in ["/dev/zero", "/proc/self/pagemap", "fifo", "sparse"] {
        forge(&project, &stored(&header), &stored(Path::new(path)));
        bounded(&project, &project.line("")).quiet();
        assert!(project.read("k.o") == object);
        project.counts().are("command.hit=0 store.damaged=0");
    }
}
