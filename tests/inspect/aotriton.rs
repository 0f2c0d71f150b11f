//! aotriton's kernel images, written here around real code objects.

use crate::{
    need,
    workshop::{Workshop, inspect, kernels},
};

fn aks2(workshop: &Workshop, images: &[&[u8]]) -> Vec<u8> {
    let numbers =
        |values: &[usize]| -> Vec<u8> { values.iter().flat_map(|&it| (it as u32).to_le_bytes()).collect() };
    let (mut directory, mut offset) = (Vec::new(), 0);
    for image in images {
        directory.extend([&numbers(&[0, 64, offset, image.len(), 5])[..], b"name\0"].concat());
        offset += image.len();
    }
    workshop.write("plain", [directory.clone(), images.concat()].concat());
    workshop.ok("xz --force plain");
    let header = numbers(&[directory.len() + offset, images.len(), directory.len()]);
    [&b"AKS2"[..], &header, &workshop.read("plain.xz")].concat()
}

/// Writes as much of a zip file as inspect reads: each member with its header, and the first bytes of the central
/// directory.
fn zip(members: &[&[u8]]) -> Vec<u8> {
    let with_header = |data: &&[u8]| {
        let size = (data.len() as u32).to_le_bytes();
        [&b"PK\x03\x04"[..], &[0; 14], &size, &size, &[1, 0, 0, 0], b"m", data].concat()
    };
    members.iter().flat_map(with_header).chain(*b"PK\x01\x02").collect()
}

#[test]
fn images_are_found_alone_and_in_a_zip_file() {
    let workshop = need!(Workshop::new());
    workshop.bare_code_object("gfx1030", "one.co");
    let image = workshop.read("one.co");
    let two = aks2(&workshop, &[&image, &image]);
    workshop.write("lib/two.aks2", &two);
    workshop.write("lib/four.zip", zip(&[&two, &two]));
    workshop.write("lib/other.zip", zip(&[b"text"]));
    assert_eq!(kernels(&workshop, "lib/two.aks2"), "gfx1030=4");
    assert_eq!(kernels(&workshop, "lib/four.zip"), "gfx1030=8");
    inspect(&workshop, "lib --expect gfx1030").ok();
    inspect(&workshop, "lib --expect gfx1030,gfx1100").code(1);
}

#[test]
fn an_empty_image_or_a_cut_file_is_damage() {
    let workshop = need!(Workshop::new());
    workshop.bare_code_object("gfx1030", "one.co");
    let image = workshop.read("one.co");
    workshop.write("failed.aks2", aks2(&workshop, &[&image, b""]));
    inspect(&workshop, "failed.aks2").fails_with(&["image name", "is empty"]);
    let whole = zip(&[&aks2(&workshop, &[&image]), &aks2(&workshop, &[&image])]);
    for length in [whole.len() - 4, whole.len() - 40] {
        workshop.write("cut.zip", &whole[..length]);
        inspect(&workshop, "cut.zip").fails_with(&["damaged"]);
    }
}
