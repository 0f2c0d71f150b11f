//! One target's code inside a container, checked against the label that the container gives it.

use super::{
    bitcode, code_object, elf,
    label::parse_target,
    span::{Parsed, Span},
};
use crate::{
    objfile::model::{Code, Form},
    target::{Target, card::SPIRV_TARGET},
};

const SPIRV_MAGIC: &[u8] = &[0x03, 0x02, 0x23, 0x07];

pub fn read_labelled(label: &str, data: Span) -> Parsed<Option<Code>> {
    let labelled = match label {
        "" => None,
        label => Some(parse_target(label, data)?),
    };
    match data.head(4)?.as_slice() {
        elf::MAGIC => read_code_object(labelled, data).map(Some),
        bitcode::MAGIC => Ok(bitcode::read(data, &[])?.code(labelled, data)),
        SPIRV_MAGIC => {
            let target = labelled.unwrap_or_else(|| Target::bare(SPIRV_TARGET));
            Ok(Some(Code { target, form: Form::Spirv, version: None, kernels: None, size: data.len }))
        }
        _ => Err(data.damage(0, "it is not a code object, bitcode or SPIR-V")),
    }
}

fn read_code_object(labelled: Option<Target>, data: Span) -> Parsed<Code> {
    let mut code = code_object::read(data, labelled.as_ref())?;
    let Some(labelled) = labelled else {
        return Ok(code);
    };
    if labelled.processor != code.target.processor {
        return Err(data.damage(0, format!("it holds code for {}", code.target)));
    }
    // Before version 4 the header cannot say "either setting"; only the label can.
    if code.version.is_some_and(|version| version < 4) {
        code.target = labelled;
    }
    Ok(code)
}
