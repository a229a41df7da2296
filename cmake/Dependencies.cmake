find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(BPF REQUIRED IMPORTED_TARGET libbpf>=1.0)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.62)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.1)
pkg_check_modules(JSON REQUIRED IMPORTED_TARGET json-c>=0.15)
pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua>=5.4)

find_library(ZYDIS Zydis REQUIRED)
find_library(IBERTY iberty REQUIRED) # for its C++ demangler

find_program(BPF_CLANG clang REQUIRED)
find_program(BPFTOOL bpftool HINTS /usr/sbin /sbin REQUIRED)
