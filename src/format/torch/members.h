/* The zip archives that PyTorch writes: one top folder, in which pickles lie beside a member for each storage. */
#ifndef CKPTCHECK_FORMAT_TORCH_MEMBERS_H
#define CKPTCHECK_FORMAT_TORCH_MEMBERS_H

#include "format/torch/saved.h"
#include "syntax/zip.h"

typedef struct {
    TorchReader *reader;
    Zip *zip;
    const char *root;  /* the top folder, with its slash */
    size_t first_span; /* of the members, in the plan of the pass */
    bool big_endian;
} TorchArchive;

typedef VEC(SavedObject *) SavedObjects;

/* Whether the folder of the first member, which torch takes as the top one, holds this name. */
bool torch_zip_holds(const Zip *zip, const char *name);

/* Locates the members of the archive that the probe's stream is over, and has the pass check their CRC-32s. */
bool torch_archive_open(TorchArchive *archive, TorchReader *reader, Zip *zip);

/* Holds the archive to what torch asks of any, and reads its byte order. */
bool torch_archive_check(TorchArchive *archive);

/* `path` is from the top folder. NULL if there is no such member. */
const ZipMember *torch_archive_find(const TorchArchive *archive, const char *path);

/* A member's path from the top folder. Only after torch_archive_check. */
const char *torch_archive_path(const TorchArchive *archive, const ZipMember *member);

FilePart torch_archive_part(const TorchArchive *archive, const ZipMember *member);

/* Follows the member's pickles, records their imports even if they are damaged, and lists their storages. */
SavedObject *torch_archive_load(const TorchArchive *archive, const ZipMember *member);

/* Refuses a member that is NULL, or not of the storage's size. */
bool torch_archive_place(const TorchArchive *archive, Storage *storage, const ZipMember *member);

/* Loads what torch.save or TorchScript wrote, with its storages placed: data.pkl, then every other pickle. */
bool torch_archive_load_all(TorchArchive *archive, SavedObjects *objects);

#endif
