//! Static archives. A thin one holds only the paths of its members.

use std::{collections::HashSet, ffi::OsStr, io, os::unix::ffi::OsStrExt, path::Path};

use object::archive::{Header, TERMINATOR};

use super::span::{Damage, Parsed, Source, Span, printable, until_nul};

pub const MAGIC: &[u8] = b"!<arch>\n";
pub const THIN_MAGIC: &[u8] = b"!<thin>\n";

const MAX_NESTING: usize = 8;
const MAX_NAME_BYTES: usize = 4096;

/// A callback that opens a member of a thin archive and returns it with its size.
pub type Open<'a, S> = &'a dyn Fn(&Path) -> io::Result<(S, u64)>;
/// A callback that gets a member's name, the file that holds it, and its place in that file.
pub type Visit<'a, S> = &'a mut dyn FnMut(&str, &S, Span) -> Parsed<()>;

/// Visits each member in order. An archive among the members is replaced by its own members.
/// `open` gets a thin archive's paths as they are stored: relative to the archive, or absolute.
pub fn visit<S: Source>(file: &S, span: Span, open: Open<S>, visit: Visit<S>) -> Parsed<()> {
    if span.head(8)? != THIN_MAGIC {
        return visit_stored(file, span, "", 0, visit);
    }
    // GNU ar names an ordinary archive inside a thin one once for each of its members.
    let mut seen = HashSet::new();
    members(span, true, |name, header| {
        if !seen.insert(name.to_vec()) {
            return Ok(());
        }
        let shown = printable(name);
        let (file, size) = open(Path::new(OsStr::from_bytes(name)))
            .map_err(|error| header.damage(0, format!("cannot open member {shown}: {error}")))?;
        visit_member(&file, Span::new(&file, 0, size), &shown, 1, visit)
    })
}

fn visit_stored<S>(file: &S, span: Span, outer: &str, depth: usize, visit: Visit<S>) -> Parsed<()> {
    if depth == MAX_NESTING {
        return Err(span.damage(0, format!("archives are nested over {MAX_NESTING} deep")));
    }
    members(span, false, |name, data| {
        let name = match outer {
            "" => printable(name),
            outer => format!("{outer}({})", printable(name)),
        };
        visit_member(file, data, &name, depth + 1, visit)
    })
}

fn visit_member<S>(file: &S, data: Span, name: &str, depth: usize, visit: Visit<S>) -> Parsed<()> {
    let in_member = |damage: Damage| damage.inside(format!("member {name}"));
    match data.head(8)?.as_slice() {
        MAGIC => visit_stored(file, data, name, depth, visit),
        THIN_MAGIC => Err(in_member(data.damage(0, "a thin archive cannot be a member"))),
        _ => visit(name, file, data).map_err(in_member),
    }
}

/// Calls `each` with every member's name and data. A thin archive holds no data, so there it gets the header.
fn members(span: Span, thin: bool, mut each: impl FnMut(&[u8], Span) -> Parsed<()>) -> Parsed<()> {
    const HEADER_BYTES: u64 = size_of::<Header>() as u64;
    let mut long_names = Vec::new();
    let mut rest = span.skip(MAGIC.len() as u64);
    while rest.len > 0 {
        let header: Header = rest.read(0, "a member's header")?;
        let malformed = || rest.damage(0, "a member's header is malformed");
        let size = leading_number(&header.size).filter(|_| header.terminator == TERMINATOR);
        let size = size.ok_or_else(malformed)?;
        let short_name = header.name.trim_ascii_end();
        let is_table = matches!(short_name, b"/" | b"//" | b"/SYM64/");
        let stored = if thin && !is_table { 0 } else { size };
        let data = rest.part(HEADER_BYTES, stored, "a member")?;
        let place = if thin { rest } else { data };

        if short_name == b"//" {
            long_names = data.bytes(0, size, "the table of names")?;
        } else if is_table {
            // The symbol index says nothing about GPU code.
        } else if let Some(digits) = short_name.strip_prefix(b"/") {
            let name = leading_number(digits).and_then(|at| long_name(&long_names, at));
            each(name.ok_or_else(malformed)?, place)?;
        } else if let Some(digits) = short_name.strip_prefix(b"#1/") {
            // BSD puts a long name in front of the data.
            let length = leading_number(digits).ok_or_else(malformed)?;
            let name = data.bytes(0, length, "a member's name")?;
            each(until_nul(&name), data.skip(length))?;
        } else {
            each(short_name.strip_suffix(b"/").unwrap_or(short_name), place)?;
        }
        rest = rest.skip(HEADER_BYTES + stored.next_multiple_of(2));
    }
    Ok(())
}

fn leading_number(field: &[u8]) -> Option<u64> {
    let digits = field.split(|byte| !byte.is_ascii_digit()).next()?;
    std::str::from_utf8(digits).ok()?.parse().ok()
}

fn long_name(table: &[u8], offset: u64) -> Option<&[u8]> {
    let rest = table.get(offset as usize..)?;
    let name = &rest[..memchr::memchr(b'\n', &rest[..rest.len().min(MAX_NAME_BYTES)])?];
    Some(name.strip_suffix(b"/").unwrap_or(name))
}

/// Returns the members of an archive, or the file itself if it is no archive. Returns `None` for a thin or damaged
/// archive.
pub fn members_or_whole(file: &[u8]) -> Option<Vec<&[u8]>> {
    match object::read::archive::ArchiveFile::parse(file) {
        Ok(archive) if archive.is_thin() => None,
        Ok(archive) => archive.members().map(|member| member.ok()?.data(file).ok()).collect(),
        Err(_) => Some(vec![file]),
    }
}
