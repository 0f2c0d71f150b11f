//! Whether the size of the register file can matter to the optimiser.
//!
//! Only the LLVM pass that turns arrays into vectors reads that size. For a kernel, it divides the registers among the
//! waves that run at once, and a thread can use no more than 256. So with four waves or fewer, 1024 registers are as
//! good as 1536. Any other function is held to 32 registers, unless it is marked `always_inline` and has not been
//! inlined yet. A stub is a kernel of straight code with fixed offsets, such as rocPRIM has for every processor but the
//! one that it compiles for. It leaves that pass no array, so its bounds do not matter.

use std::collections::HashMap;

use bstr::ByteSlice;

const MAX_WAVES: u32 = 4;
/// A block is spread over four units, in waves of 32 threads.
const MAX_THREADS: u32 = MAX_WAVES * 4 * 32;
/// These features change how a block is spread.
const OTHER_MODES: [&str; 2] = ["+cumode", "+wavefrontsize64"];
/// LLVM does not inline a function that has one of these.
const OBSTACLES: [&str; 5] =
    ["indirectbr", "returns_twice", "@llvm.va_start", "@llvm.localescape", "presplitcoroutine"];

struct Function<'a> {
    /// The line that starts its definition, after `define`.
    head: &'a [u8],
    body: &'a [u8],
}

/// Whether the optimiser does the same for 1024 registers as for 1536. `ir` is the front end's.
pub fn make_register_count_irrelevant(ir: &[u8]) -> bool {
    let after = |start: &'static str| ir.find_iter(start).map(move |at| &ir[at + start.len()..]);
    let groups: HashMap<_, _> =
        after("\nattributes ").filter_map(|rest| rest.lines().next()?.split_once_str(" = ")).collect();
    let functions: Vec<_> = after("\ndefine ")
        .filter_map(|rest| rest.split_once_str("\n}")?.0.split_once_str("\n"))
        .map(|(head, body)| Function { head, body })
        .collect();
    let Some(stubs) = find_stubs(ir, &functions) else { return false };
    let is_bounded = |(function, is_stub): (&Function, bool)| {
        let attributes = groups.get(function.head.rsplit_str(" ").find(|word| word.starts_with(b"#"))?)?;
        let is_discardable =
            ["linkonce_odr ", "internal "].iter().any(|linkage| function.head.starts_with_str(linkage));
        match function.head.contains_str("amdgpu_kernel") {
            true => Some(is_stub || has_small_blocks(attributes)?),
            false => Some(is_discardable || !attributes.contains_str("alwaysinline")),
        }
    };
    // A group without a processor belongs to a call, or to one of LLVM's own functions.
    let is_unusual = |group: &&[u8]| {
        OTHER_MODES.iter().any(|mode| group.contains_str(mode))
            || group.contains_str("noinline") && !group.contains_str("target-cpu")
    };
    functions.iter().zip(stubs).all(|function| is_bounded(function) == Some(true))
        && !groups.values().any(is_unusual)
        && !OBSTACLES.iter().any(|word| ir.contains_str(word))
}

fn has_small_blocks(attributes: &[u8]) -> Option<bool> {
    let numbers = |name: &str| {
        let value = attributes.split_once_str(&format!("\"{name}\"=\""))?.1.split_str("\"").next()?;
        Some(
            value
                .split_str(",")
                .map(|number| number.to_str_lossy().parse().unwrap_or(u32::MAX))
                .collect::<Vec<_>>(),
        )
    };
    let [least, most] = numbers("amdgpu-flat-work-group-size")?[..] else { return None };
    let waves = numbers("amdgpu-waves-per-eu").map_or(1, |waves| waves[0]);
    Some((1..=most).contains(&least) && most <= MAX_THREADS && waves <= MAX_WAVES)
}

/// For each function, whether it and all that it calls are straight code with fixed offsets. Returns `None` if a
/// function that is no kernel has its address taken or calls itself, since LLVM may then not inline it.
fn find_stubs(ir: &[u8], functions: &[Function]) -> Option<Vec<bool>> {
    let callable =
        functions.iter().enumerate().filter(|(_, function)| !function.head.contains_str("amdgpu_kernel"));
    let indices: HashMap<_, _> =
        callable.filter_map(|(index, function)| Some((names(function.head).next()?.0, index))).collect();
    let code = ir.lines().filter(|line| !line.trim_ascii_start().starts_with(b"uselistorder "));
    if code.flat_map(names).any(|(name, is_call)| !is_call && indices.contains_key(name)) {
        return None;
    }
    let callees = |function: &Function| {
        names(function.body)
            .filter_map(|(name, is_call)| indices.get(name).copied().filter(|_| is_call))
            .collect()
    };
    let calls: Vec<Vec<usize>> = functions.iter().map(callees).collect();
    // Taking away the functions that nothing calls, again and again, leaves only those in or below a cycle.
    let mut callers = vec![0; functions.len()];
    calls.iter().flatten().for_each(|callee| callers[*callee] += 1);
    let mut uncalled: Vec<_> = (0..functions.len()).filter(|index| callers[*index] == 0).collect();
    let mut order = Vec::new();
    while let Some(function) = uncalled.pop() {
        order.push(function);
        for callee in &calls[function] {
            callers[*callee] -= 1;
            uncalled.extend((callers[*callee] == 0).then_some(*callee));
        }
    }
    let mut stubs = vec![false; functions.len()];
    for function in order.iter().rev().copied() {
        stubs[function] = calls[function].iter().all(|callee| stubs[*callee])
            && functions[function].body.lines().all(is_straight);
    }
    (order.len() == functions.len()).then_some(stubs)
}

fn is_straight(instruction: &[u8]) -> bool {
    let mut words = instruction.trim_ascii_start().split_str(" ");
    let operation = if instruction.starts_with(b"  %") { words.nth(2) } else { words.next() };
    let mut indices = instruction.rsplit_str(", ").take_while(|operand| !operand.starts_with(b"ptr"));
    match operation {
        Some(b"br" | b"switch" | b"select") => false,
        Some(b"getelementptr") => indices.all(|index| !index.contains(&b'%')),
        _ => true,
    }
}

/// Each global name in the text, and whether a list of arguments follows it.
fn names(text: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    memchr::memchr_iter(b'@', text).map(|at| {
        let rest = &text[at + 1..];
        let quoted = rest.strip_prefix(b"\"").and_then(|name| name.find_byte(b'"')).map(|length| length + 2);
        let length =
            quoted.or_else(|| rest.iter().position(|byte| b"(), ]}>\n".contains(byte))).unwrap_or(rest.len());
        (&rest[..length], rest.get(length) == Some(&b'('))
    })
}
