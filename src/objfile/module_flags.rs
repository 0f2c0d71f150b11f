//! Reads a target's features from bitcode of LLVM 24 or later, which keeps them in module flags.

use std::collections::HashSet;

use super::{
    bitstream::{Bitstream, Block, METADATA_STRINGS},
    span::Parsed,
};
use crate::target::Target;

const VALUE: u64 = 2;
const NODE: u64 = 3;

/// Sets the features of `target` from a module's metadata block. `zeros` holds the numbers of the constants
/// whose value is zero.
pub fn read_features(
    stream: &mut Bitstream,
    mut block: Block,
    zeros: &HashSet<u64>,
    target: &mut Target,
) -> Parsed<()> {
    // Metadata is numbered with the strings first and the constants next, and a node refers to an item by its
    // number plus one. A module flag is a node of three items: how to merge it, its name and its value.
    let (mut names, mut string_count, mut settings) = ([None; 2], 0, Vec::new());
    while let Some(record) = stream.next_record(&mut block)? {
        match (record.code, record.operands.as_slice()) {
            (METADATA_STRINGS, &[count, _]) if string_count == 0 => {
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
