//! Sorts a code object's dynamic symbols as lld does. lld orders them by the hashes of their names, so after a
//! symbol is renamed the symbol table, both hash tables and the relocations have to be written again.

use object::{
    LittleEndian as LE, U64,
    elf::{self, FileHeader64, GnuHashHeader, Rela64},
    pod,
    read::elf::{FileHeader, SectionHeader},
};

/// Returns the file with its dynamic symbols in lld's order, or `None` if it has a table that cannot be rebuilt in
/// place.
pub fn sort(file: &[u8]) -> Option<Vec<u8>> {
    let sections = FileHeader64::<LE>::parse(file).ok()?.sections(LE, file).ok()?;
    let table = sections.symbols(LE, file, elf::SHT_DYNSYM).ok()?;
    let data_of = |kind| sections.iter().find(|section| section.sh_type(LE) == kind)?.data(LE, file).ok();
    let (layout, _) = pod::from_bytes::<GnuHashHeader<LE>>(data_of(elf::SHT_GNU_HASH)?).ok()?;
    let (bucket_count, first_hashed) = (layout.bucket_count.get(LE), layout.symbol_base.get(LE) as usize);
    (bucket_count > 0 && bucket_count as usize <= table.len()).then_some(())?;

    let mut symbols = Vec::new();
    for (index, symbol) in table.symbols().iter().enumerate() {
        symbols.push((index, *symbol, table.symbol_name(LE, symbol).ok()?));
    }
    symbols
        .get_mut(first_hashed..)?
        .sort_by_cached_key(|(_, symbol, name)| (elf::gnu_hash(name) % bucket_count, symbol.st_name.get(LE)));
    let names: Vec<_> = symbols.iter().map(|(_, _, name)| *name).collect();
    let mut new_indices = vec![0; symbols.len()];
    symbols.iter().enumerate().for_each(|(new, (old, ..))| new_indices[*old] = new as u64);

    let mut sorted = file.to_vec();
    for section in sections.iter() {
        let old = section.data(LE, file).ok()?;
        let new = match section.sh_type(LE) {
            elf::SHT_DYNSYM => {
                symbols.iter().flat_map(|(_, symbol, _)| pod::bytes_of(symbol)).copied().collect()
            }
            elf::SHT_GNU_HASH => gnu_hash_table(layout, &names, old.len())?,
            elf::SHT_HASH => hash_table(&names),
            elf::SHT_RELA if section.link(LE) == table.section() => relocations(old, &new_indices)?,
            _ if section.link(LE) == table.section() => return None,
            _ => continue,
        };
        (new.len() == old.len()).then_some(())?;
        sorted.get_mut(section.sh_offset(LE) as usize..)?[..new.len()].copy_from_slice(&new);
    }
    Some(sorted)
}

fn gnu_hash_table(layout: &GnuHashHeader<LE>, names: &[&[u8]], size: usize) -> Option<Vec<u8>> {
    let (bucket_count, first) = (layout.bucket_count.get(LE), layout.symbol_base.get(LE));
    let word_count = Some(layout.bloom_count.get(LE) as usize).filter(|count| (1..size).contains(count))?;
    let hashes: Vec<_> = names[first as usize..].iter().map(|name| elf::gnu_hash(name)).collect();
    let (mut filter, mut buckets, mut chains) =
        (vec![0u64; word_count], vec![0; bucket_count as usize], Vec::new());
    for (index, hash) in hashes.iter().enumerate() {
        let second = hash.checked_shr(layout.bloom_shift.get(LE))?;
        filter[*hash as usize / 64 % word_count] |= 1 << (hash % 64) | 1 << (second % 64);
        let bucket = &mut buckets[(hash % bucket_count) as usize];
        if *bucket == 0 {
            *bucket = first + index as u32;
        }
        // The lowest bit marks the last symbol of a bucket.
        let is_last = hashes.get(index + 1).is_none_or(|next| next % bucket_count != hash % bucket_count);
        chains.push(hash & !1 | u32::from(is_last));
    }
    let mut table = pod::bytes_of(layout).to_vec();
    table.extend(filter.into_iter().flat_map(u64::to_le_bytes));
    table.extend(buckets.into_iter().chain(chains).flat_map(u32::to_le_bytes));
    Some(table)
}

/// Builds the System V hash table, to which lld gives as many buckets as there are symbols.
fn hash_table(names: &[&[u8]]) -> Vec<u8> {
    let (mut buckets, mut chains) = (vec![0; names.len()], vec![0; names.len()]);
    for (index, name) in names.iter().enumerate().skip(1) {
        chains[index] = std::mem::replace(&mut buckets[elf::hash(name) as usize % names.len()], index as u32);
    }
    [names.len() as u32; 2].into_iter().chain(buckets).chain(chains).flat_map(u32::to_le_bytes).collect()
}

/// Gives the relocations their symbols' new indices, which are in the upper half of `r_info`. Like lld, it then
/// sorts them by symbol and by address.
fn relocations(table: &[u8], new_indices: &[u64]) -> Option<Vec<u8>> {
    let mut relocations = pod::slice_from_all_bytes::<Rela64<LE>>(table).ok()?.to_vec();
    for relocation in &mut relocations {
        let info = relocation.r_info.get(LE);
        relocation.r_info = U64::new(LE, new_indices.get((info >> 32) as usize)? << 32 | info & 0xffff_ffff);
    }
    relocations.sort_by_key(|relocation| (relocation.r_info.get(LE) >> 32, relocation.r_offset.get(LE)));
    Some(pod::bytes_of_slice(&relocations).to_vec())
}
