//! The features of a target in bitcode from LLVM 24 on, which keeps them in module flags.

use std::collections::HashSet;

use super::{
    bitstream::{Bitstream, Block},
    span::Parsed,
};
use crate::target::Target;

const VALUE: u64 = 2;
const NODE: u64 = 3;
const STRINGS: u64 = 35;

/// Reads a module's metadata. `zeros` has the numbers of the constants that are zero.
pub fn read_features(
    stream: &mut Bitstream,
    mut block: Block,
    zeros: &HashSet<u64>,
    target: &mut Target,
) -> Parsed<()> {
    // Metadata is numbered with the strings first and the constants next. A node refers to one by its
    // number plus one, and a flag is a node of three: how to merge it, its name and its value.
    let (mut names, mut string_count, mut settings) = ([None; 2], 0, Vec::new());
    while let Some(record) = stream.next_record(&mut block)? {
        match (record.code, record.operands.as_slice()) {
            (STRINGS, &[count, _]) if string_count == 0 => {
                names = stream.find_strings(&record, ["amdgpu.sramecc", "amdgpu.xnack"])?;
                string_count = count;
            }
            (VALUE, [_, constant]) => settings.push(!zeros.contains(constant)),
            (NODE, &[_, name @ (1..), value @ (1..)]) => {
                let setting =
                    (value - 1).checked_sub(string_count).and_then(|index| settings.get(index as usize));
                for (known, feature) in names.iter().zip([&mut target.sramecc, &mut target.xnack]) {
                    if *known == Some(name - 1) {
                        *feature = setting.copied();
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}
