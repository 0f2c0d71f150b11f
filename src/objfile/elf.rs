//! The parts of 64-bit little-endian ELF that host files and code objects share.

use object::{
    LittleEndian as LE,
    elf::{self, FileHeader64, SectionHeader64},
};

use super::span::{Parsed, Span};

pub const MAGIC: &[u8] = b"\x7fELF";

pub type Section = SectionHeader64<LE>;

pub struct Elf<'a> {
    pub span: Span<'a>,
    pub header: FileHeader64<LE>,
}

impl<'a> Elf<'a> {
    /// Parses the header. Returns `None` for 32-bit and big-endian files, for which ROCm does not exist.
    pub fn parse(span: Span<'a>) -> Parsed<Option<Self>> {
        let header: FileHeader64<LE> = span.read(0, "the ELF header")?;
        match (header.e_ident.class, header.e_ident.data) {
            (elf::ELFCLASS64, elf::ELFDATA2LSB) => {}
            (elf::ELFCLASS32, _) | (_, elf::ELFDATA2MSB) => return Ok(None),
            _ => return Err(span.damage(4, "unknown ELF class or byte order")),
        }
        // The section table comes last, so this notices a file that was cut short.
        let table_size = u64::from(header.e_shnum.get(LE)) * size_of::<Section>() as u64;
        span.part(header.e_shoff.get(LE), table_size, "the section table")?;
        Ok(Some(Self { span, header }))
    }

    pub fn is_gpu_code(&self) -> bool {
        self.header.e_machine.get(LE) == elf::EM_AMDGPU
    }

    pub fn is_relocatable(&self) -> bool {
        self.header.e_type.get(LE) == elf::ET_REL
    }

    pub fn segments(&self) -> Parsed<Vec<elf::ProgramHeader64<LE>>> {
        let (offset, count) = (self.header.e_phoff.get(LE), self.header.e_phnum.get(LE));
        self.span.table(offset, count.into(), "the segment table")
    }

    pub fn sections(&self) -> Parsed<Vec<Section>> {
        const TABLE: &str = "the section table";
        let offset = self.header.e_shoff.get(LE);
        let count = match self.header.e_shnum.get(LE) {
            _ if offset == 0 => 0,
            // A count too large for the header is kept in the first section.
            0 => self.span.read::<Section>(offset, TABLE)?.sh_size.get(LE),
            count => count.into(),
        };
        self.span.table(offset, count, TABLE)
    }

    pub fn section_names(&self, sections: &[Section]) -> Parsed<Vec<u8>> {
        let index = match (self.header.e_shstrndx.get(LE), sections.first()) {
            (_, None) => return Ok(Vec::new()),
            (elf::SHN_XINDEX, Some(first)) => first.sh_link.get(LE),
            (index, _) => index.0.into(),
        };
        let names = self.string_table(sections, index)?;
        names.bytes(0, names.len, "the table of section names")
    }

    /// Returns the symbol table and its string table. The dynamic symbols are preferred, if the file has them.
    pub fn symbols(&self, sections: &[Section]) -> Parsed<Option<(Span<'a>, Span<'a>)>> {
        let of_type = |kind| sections.iter().find(|it| it.sh_type.get(LE) == kind);
        let Some(table) = of_type(elf::SHT_DYNSYM).or_else(|| of_type(elf::SHT_SYMTAB)) else {
            return Ok(None);
        };
        let names = self.string_table(sections, table.sh_link.get(LE))?;
        Ok(Some((self.data(table, "the symbol table")?, names)))
    }

    fn string_table(&self, sections: &[Section], index: u32) -> Parsed<Span<'a>> {
        let absent = || {
            let problem = format!("the string table, section {index}, does not exist");
            self.span.damage(self.header.e_shoff.get(LE), problem)
        };
        let table = sections.get(index as usize);
        let table = table.filter(|it| it.sh_type.get(LE) == elf::SHT_STRTAB);
        self.data(table.ok_or_else(absent)?, "a string table")
    }

    fn data(&self, section: &Section, what: &str) -> Parsed<Span<'a>> {
        let (offset, size) = (section.sh_offset.get(LE), section.sh_size.get(LE));
        self.span.part(offset, size, what)
    }
}
