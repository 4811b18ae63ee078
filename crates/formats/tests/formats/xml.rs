use meshkiln_formats::synthesis::is_job_file;

use crate::support::{Folder, assert_says};

#[test]
fn only_elements_count_towards_the_depth() {
    let folder = Folder::new();
    let read = |piece: &str| {
        is_job_file(&folder.put("a.xml", format!("<samples>{}</samples>", piece.repeat(50_000))))
    };
    for opens in [
        "<a>",
        "<a>/>",
        "<a b='/>'>",
        "<a b=\"'/>\">",
        "<a><!-- </a> -->",
        "<a><![CDATA[</a>]]>",
        "<a><?b </a>?>",
    ] {
        assert_says(&read(opens).unwrap_err().to_string(), "nests deeper than the limit");
    }
    assert!(read("<!-- <old> it's --><a b='>'/>").unwrap());
}
