//! What particular projects need beyond a compiler: `--for`. Each implements [`Project`], and holds its own options.

mod any;
mod aotriton;
mod interface;
mod release;
mod triton;
mod xla;

pub(crate) use self::{
    any::AnyProject,
    aotriton::Aotriton,
    interface::{Project, ToolchainFile},
    triton::Triton,
    xla::Xla,
};
