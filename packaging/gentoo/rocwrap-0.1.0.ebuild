EAPI=8

CRATES="
	adler2@2.0.1
	android_system_properties@0.1.7
	anstream@1.0.1
	anstyle@1.0.15
	anstyle-parse@1.0.1
	anstyle-query@1.1.6
	anstyle-wincon@3.0.12
	arrayvec@0.7.9
	assert_cmd@2.2.2
	autocfg@1.5.2
	aws-lc-rs@1.20.0
	aws-lc-sys@0.48.0
	base64@0.23.1
	bitflags@2.13.4
	blake3@1.8.9
	block-buffer@0.12.3
	bstr@1.14.0
	bytes@1.12.2
	bytesize@2.9.0
	camino@1.2.6
	cc@1.16.0
	cfg-if@1.0.5
	cfg_aliases@0.2.2
	chacha20@0.10.2
	clap@4.6.10
	clap_builder@4.6.10
	clap_complete@4.6.12
	clap_derive@4.6.9
	clap_lex@1.1.2
	clap_mangen@0.3.4
	cmake@0.1.58
	cobs@0.3.0
	colorchoice@1.0.6
	console@0.16.8
	const-oid@0.10.3
	constant_time_eq@0.6.2
	core-foundation@0.10.1
	core-foundation-sys@0.8.7
	core_detect@1.0.0
	cpufeatures@0.3.2
	crc32fast@1.5.6
	crypto-common@0.2.2
	difflib@0.4.0
	digest@0.11.3
	dunce@1.0.5
	either@1.19.0
	embedded-io@0.4.0
	embedded-io@0.6.1
	encode_unicode@1.0.0
	equivalent@1.0.3
	errno@0.3.15
	fastrand@2.5.0
	find-msvc-tools@0.1.18
	flate2@1.2.0
	getrandom@0.2.17
	getrandom@0.4.4
	hashbrown@0.17.2
	heck@0.5.0
	http@1.6.0
	httparse@1.10.1
	hybrid-array@0.4.16
	indexmap@2.15.0
	insta@1.49.0
	ipnet@2.12.3
	is_terminal_polyfill@1.70.2
	itertools@0.16.0
	itoa@1.0.19
	jni@0.22.5
	jni-macros@0.22.5
	jni-sys@0.4.1
	jni-sys-macros@0.4.1
	jobserver@0.1.36
	lazy_static@1.5.1
	libc@0.2.192
	linux-raw-sys@0.12.1
	log@0.4.35
	lz4_flex@1.0.1
	lzma-rust2@0.27.0
	memchr@2.8.4
	memmap2@0.9.12
	miniz_oxide@0.9.1
	nix@0.32.0
	num-traits@0.2.19
	object@0.41.1
	once_cell@1.21.4
	once_cell_polyfill@1.70.2
	openssl-probe@0.2.2
	percent-encoding@2.3.2
	pin-project-lite@0.2.19
	pkg-config@0.3.34
	postcard@1.2.0
	predicates@3.1.4
	predicates-core@1.0.10
	predicates-tree@1.0.13
	proc-macro2@1.0.113
	proptest@1.12.0
	quote@1.0.47
	r-efi@7.2.0
	rand@0.10.5
	rand_core@0.10.1
	rand_xorshift@0.5.0
	regex-automata@0.4.19
	regex-syntax@0.8.12
	ring@0.17.14
	rmp@0.8.15
	rmp-serde@1.3.1
	rocwrap@0.1.0
	roff@1.1.1
	rustc_version@0.4.1
	rustix@1.1.7
	rustls@0.23.49
	rustls-native-certs@0.8.5
	rustls-pki-types@1.16.0
	rustls-platform-verifier@0.7.1
	rustls-platform-verifier-android@0.2.0
	rustls-webpki@0.103.17
	rustversion@1.0.23
	same-file@1.0.6
	schannel@0.1.31
	security-framework@3.7.0
	security-framework-sys@2.17.0
	semver@1.0.28
	serde@1.0.230
	serde_bytes@0.11.19
	serde_core@1.0.230
	serde_derive@1.0.230
	serde_json@1.0.158
	serde_spanned@1.1.3
	sha2@0.11.3
	sharded-slab@0.1.7
	shlex@2.0.1
	simd-adler32@0.3.10
	simd_cesu8@1.2.1
	simdutf8@0.1.5
	similar@2.7.0
	similar@3.3.0
	strsim@0.11.1
	subtle@2.6.1
	syn@2.0.119
	syn@3.0.15
	tempfile@3.27.0
	terminal_size@0.4.4
	termtree@0.5.1
	thiserror@2.0.29
	thiserror-impl@2.0.29
	thread_local@1.1.10
	toml@1.2.3+spec-1.1.0
	toml_datetime@1.1.3+spec-1.1.0
	toml_parser@1.1.7+spec-1.1.0
	toml_writer@1.2.0+spec-1.1.0
	tracing@0.1.45
	tracing-core@0.1.37
	tracing-subscriber@0.3.24
	twox-hash@2.1.5
	typenum@1.20.1
	unarray@0.1.4
	unicode-ident@1.0.27
	untrusted@0.9.0
	ureq@3.6.1
	ureq-proto@0.7.3
	utf8-zero@0.8.1
	utf8parse@0.2.2
	wait-timeout@0.2.1
	walkdir@3.1.1
	wasi@0.11.1+wasi-snapshot-preview1
	webpki-root-certs@1.0.12
	which@8.0.7
	winapi-util@0.1.11
	windows-link@0.2.1
	windows-link@0.100.0
	windows-link@0.101.0
	windows-sys@0.52.0
	windows-sys@0.61.2
	windows-sys@0.101.0
	windows-targets@0.52.6
	windows_aarch64_gnullvm@0.52.6
	windows_aarch64_msvc@0.52.6
	windows_i686_gnu@0.52.6
	windows_i686_gnullvm@0.52.6
	windows_i686_msvc@0.52.6
	windows_x86_64_gnu@0.52.6
	windows_x86_64_gnullvm@0.52.6
	windows_x86_64_msvc@0.52.6
	winnow@1.0.5
	zeroize@1.9.2
	zmij@1.0.23
	zstd@0.14.6
	zstd-safe@8.5.0
	zstd-sys@2.2.1+zstd.1.6.0
"
RUST_MIN_VER="1.88.0"

inherit cargo

DESCRIPTION="Compiler wrapper that makes AMD ROCm software build on any Linux layout"
HOMEPAGE="https://wiki.gentoo.org/wiki/No_homepage"
SRC_URI="${CARGO_CRATE_URIS}"

LICENSE="|| ( Apache-2.0 MIT )"
# The crates' licences.
LICENSE+=" Apache-2.0 BSD BSD-2 ISC MIT Unicode-3.0"
SLOT="0"
KEYWORDS="~amd64"

DEPEND="app-arch/zstd:="
RDEPEND="${DEPEND}"
BDEPEND="virtual/pkgconfig"

QA_FLAGS_IGNORED="usr/bin/rocwrap"

src_configure() {
	export ZSTD_SYS_USE_PKG_CONFIG=1
	cargo_src_configure
}

src_test() {
	# The release profile would put each test program through a full LTO, and rebuild the binary to install.
	cargo_env "${CARGO}" test || die "cargo test failed"
}

src_install() {
	DESTDIR="${D}" PREFIX="${EPREFIX}/usr" packaging/install "$(cargo_target_dir)/rocwrap" || die
	dodoc -r README.md CHANGELOG.md docs examples
}
