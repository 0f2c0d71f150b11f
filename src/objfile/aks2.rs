//! aotriton's kernel images. An `.aks2` file is a directory and several code objects, packed together with xz. From
//! aotriton 0.13, those of one kernel lie in a zip file with no compression of its own.

use super::{
    code_object, compressed,
    span::{Parsed, Span, printable, until_nul},
};
use crate::objfile::model::{Bundle, Compression, Container, Method};

pub const MAGIC: &[u8] = b"AKS2";
pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const ZIP_DIRECTORY_MAGIC: &[u8] = b"PK\x01\x02";

/// Returns one bundle for each code object, with the object's name as its `member`.
pub fn parse(span: Span) -> Parsed<Vec<Bundle>> {
    const HEADER: &str = "the AKS2 header";
    let (size, directory_size) = (span.uint(4, 4, HEADER)?, span.uint(12, 4, HEADER)?);
    compressed::parse_xz(span.skip(16), size, |unpacked| {
        let directory = entries(unpacked.part(0, directory_size, "the directory")?)?;
        let images = unpacked.skip(directory_size);
        let read = |(name, offset, size): (String, u64, u64)| {
            let image = images.part(offset, size, "an image")?;
            image.release()?;
            // If aotriton's build has a timeout set, it stores a kernel that failed to compile as an empty
            // image.
            let code = if size == 0 {
                Err(image.damage(0, "the code object is empty"))
            } else {
                code_object::read(image, None)
            };
            let code = code.map_err(|damage| damage.inside(format!("image {name}")))?;
            let compression = Some(Compression { method: Method::Xz, version: 2 });
            Ok(Bundle {
                member: Some(name),
                compression,
                ..Bundle::new(Container::Aks2, span.start, 0, vec![code])
            })
        };
        directory.into_iter().map(read).collect()
    })
}

/// Reads each image's name, offset and size.
fn entries(mut directory: Span) -> Parsed<Vec<(String, u64, u64)>> {
    const ENTRY: &str = "an entry of the directory";
    const FIXED_BYTES: u64 = 20;
    let mut entries = Vec::new();
    while directory.len > 0 {
        let name_size = directory.uint(16, 4, ENTRY)?;
        let name = printable(until_nul(&directory.bytes(FIXED_BYTES, name_size, ENTRY)?));
        entries.push((name, directory.uint(8, 4, ENTRY)?, directory.uint(12, 4, ENTRY)?));
        directory = directory.skip(FIXED_BYTES + name_size);
    }
    Ok(entries)
}

/// Parses a zip file of `.aks2` members. Returns `None` for any other zip file, such as a wheel.
pub fn parse_zip(mut span: Span) -> Parsed<Option<Vec<Bundle>>> {
    if !zip_member(span).and_then(|member| member.head(4)).is_ok_and(|head| head == MAGIC) {
        return Ok(None);
    }
    let mut bundles = Vec::new();
    while span.bytes(0, 4, "the next zip header")? != ZIP_DIRECTORY_MAGIC {
        let member = zip_member(span)?;
        bundles.extend(parse(member)?);
        span = span.skip(member.start + member.len - span.start);
    }
    Ok(Some(bundles))
}

/// The data of the member whose header starts the span.
fn zip_member(span: Span) -> Parsed<Span> {
    const HEADER: &str = "a zip header";
    let header_size = 30 + span.uint(26, 2, HEADER)? + span.uint(28, 2, HEADER)?;
    span.part(header_size, span.uint(18, 4, HEADER)?, "a zip member")
}
