# shellcheck shell=bash
# Gathers the static libraries that the packages bundle, with their headers and licences. Follows common.sh.

# fetch_sources FOLDER NAME...: unpacks the distribution's source packages, with its security fixes, as FOLDER/NAME.
# apt keeps its lists in that folder too, so this needs no root and leaves the system's as they are.
fetch_sources() (
    local folder=$1 list name
    shift
    rm -rf "$folder"
    mkdir -p "$folder"/apt/{lists/partial,sources}
    cd "$folder/apt" || exit
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [ -r "$list" ] || continue
        sed -E 's/^deb[[:space:]]/deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"sources/${list##*/}"
    done
    local apt=(apt-get -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/sources"
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache")
    say "fetching the source of: $*"
    # One unreachable third-party source fails the update, yet need not fail the download.
    "${apt[@]}" update >update.log 2>&1 || say "some package lists did not arrive; see $PWD/update.log"
    quietly "${apt[@]}" source --only-source "$@"
    for name; do
        mv "$name"-*/ "../$name"
    done
)

# add_licence BUNDLE TITLE FILE...
add_licence() {
    {
        printf '\n======== %s ========\n\n' "$2"
        cat "${@:3}"
    } >>"$1/LICENSE.bundled"
}

# bundle_from_source BUNDLE SOURCE_FOLDER LICENCE HEADER C_FILE_GLOB...: compiles with $CC.
bundle_from_source() (
    local bundle=$1 name=${2##*/} licence=$3 header=$4
    cd "$2" || exit
    shift 4
    local file objects=()
    # shellcheck disable=SC2048 # The globs are meant for this folder.
    for file in $*; do
        objects+=("${file//\//_}.o")
        quietly "$CC" -O2 -DNDEBUG -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fPIC -ffunction-sections \
            -fdata-sections -I. -c "$file" -o "${objects[-1]}"
    done
    quietly ar rcs "$bundle/lib/lib${name#lib}.a" "${objects[@]}"
    cp "$header" "$bundle/include"
    add_licence "$bundle" "$name $(dpkg-parsechangelog --show-field Version)" "$licence"
)

# bundle_from_conda BUNDLE PREFIX PACKAGE LIBRARY HEADER...
bundle_from_conda() {
    local bundle=$1 prefix=$2 package=$3 library=$4 header version unpacked
    shift 4
    cp "$prefix/lib/$library" "$bundle/lib"
    for header; do
        cp -R "$prefix/include/$header" "$bundle/include"
    done
    # An environment has no licences; the record of each package says where they were unpacked.
    read -r version unpacked < <(python3 -c 'import json, sys
record = json.load(sys.stdin)
print(record["version"], record["extracted_package_dir"])' <"$(echo "$prefix/conda-meta/$package"-[0-9]*.json)")
    add_licence "$bundle" "$package $version" "$unpacked"/info/licenses/*
}

# make_bundle BUNDLE CONDA_PREFIX SOURCES
make_bundle() {
    local bundle=$1 prefix=$2 sources=$3
    mkdir -p "$bundle/include" "$bundle/lib"
    echo "This build of ckptcheck contains the following libraries, under their own licences." >"$bundle/LICENSE.bundled"
    bundle_from_conda "$bundle" "$prefix" libopenssl-static libcrypto.a openssl
    bundle_from_conda "$bundle" "$prefix" yaml libyaml.a yaml.h
    bundle_from_conda "$bundle" "$prefix" zlib libz.a zlib.h zconf.h
    # conda-forge has no static build of these.
    bundle_from_source "$bundle" "$sources/cjson" LICENSE cJSON.h cJSON.c
    bundle_from_source "$bundle" "$sources/libdeflate" COPYING libdeflate.h 'lib/*.c' 'lib/*/*.c'
    bundle_from_source "$bundle" "$sources/utf8proc" LICENSE.md utf8proc.h utf8proc.c
}
