//! Rows of text lined up in columns.

/// Returns one indented line for each row. Colour codes do not count towards a cell's width.
pub fn align(rows: &[Vec<String>]) -> String {
    let width =
        |cell: &str| anstream::adapter::strip_str(cell).map(|text| text.chars().count()).sum::<usize>();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| rows.iter().filter_map(|row| row.get(column)).map(|it: &String| width(it)).max();
    let widths: Vec<usize> = (0..columns).filter_map(widest).collect();
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(&widths).map(|(cell, room)| format!("  {cell}{}", " ".repeat(room - width(cell))));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
