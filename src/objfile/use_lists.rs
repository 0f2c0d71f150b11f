//! Reads the order of each value's uses. Bitcode records that order and IR text does not, yet it can change the
//! generated code.

use super::{
    bitcode::{FUNCTION_BLOCK, enter_module},
    bitstream::{Bitstream, Block, Item},
    span::InMemory,
};

const USE_LIST_BLOCK: u64 = 18;

/// Returns the use-list records of a module and its functions as one list of numbers, for hashing. Returns `None`
/// if the bitcode cannot be read whole.
pub fn read(bitcode: &[u8]) -> Option<Vec<u64>> {
    let source = InMemory(bitcode);
    let (mut stream, module) = enter_module(source.span()).ok()?;
    let mut numbers = Vec::new();
    read_block(&mut stream, module, &mut numbers)?;
    Some(numbers)
}

fn read_block(stream: &mut Bitstream, mut block: Block, numbers: &mut Vec<u64>) -> Option<()> {
    while let Some(item) = stream.next(&mut block).ok()? {
        match item {
            Item::Block(nested)
                if nested.id > block.id && matches!(nested.id, FUNCTION_BLOCK | USE_LIST_BLOCK) =>
            {
                numbers.push(u64::MAX - nested.id);
                read_block(stream, nested, numbers)?;
            }
            Item::Block(nested) => stream.skip(&nested),
            Item::Record(record) if block.id == USE_LIST_BLOCK => {
                record.is_whole().then_some(())?;
                numbers.extend([record.code, record.operands.len() as u64]);
                numbers.extend(record.operands);
            }
            Item::Record(_) => {}
        }
    }
    Some(())
}
