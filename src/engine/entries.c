/* The public API's entries and files. The handles are the results themselves, so asking costs no memory. */
#include "engine/engine.h"

static const EntryResult *result_of(const ckptcheck_entry *entry)
{
    return (const EntryResult *)entry;
}

static const FileResult *file_of(const ckptcheck_file *file)
{
    return (const FileResult *)file;
}

static bool give_count(Count count, uint64_t *value)
{
    if (count.known)
        *value = count.value;
    return count.known;
}

static const uint8_t *give_sha256(const Digest *digest)
{
    return digest->known && digest->algorithm == DIGEST_SHA256 ? digest->bytes : NULL;
}

bool ckptcheck_result_not_checked(const ckptcheck_result *result, size_t index, const char **what, const char **why)
{
    if (!result || !result->report || index >= result->report->not_checked.count)
        return false;
    *what = result->report->not_checked.items[index].what;
    *why = result->report->not_checked.items[index].why;
    return true;
}

const ckptcheck_entry *ckptcheck_result_entry(const ckptcheck_result *result, size_t index)
{
    if (!result || !result->report || index >= result->report->results.count)
        return NULL;
    return (const ckptcheck_entry *)&result->report->results.items[index];
}

const ckptcheck_file *ckptcheck_entry_file(const ckptcheck_entry *entry, size_t index)
{
    const EntryResult *result = result_of(entry);
    return index < result->files.count ? (const ckptcheck_file *)&result->files.items[index] : NULL;
}

const char *ckptcheck_check_name(size_t index)
{
    return index < CHECK_COUNT ? check_name((CheckId)index) : NULL;
}

const char *ckptcheck_entry_name(const ckptcheck_entry *entry)
{
    return result_of(entry)->name;
}

const char *ckptcheck_entry_verdict(const ckptcheck_entry *entry)
{
    return verdict_name(result_of(entry)->verdict);
}

const char *ckptcheck_entry_scale(const ckptcheck_entry *entry)
{
    return result_of(entry)->scale;
}

bool ckptcheck_entry_step(const ckptcheck_entry *entry, uint64_t *step)
{
    return give_count(result_of(entry)->step, step);
}

bool ckptcheck_entry_elements(const ckptcheck_entry *entry, uint64_t *elements)
{
    return give_count(result_of(entry)->elements, elements);
}

static const Check *find_check(const ckptcheck_entry *entry, const char *name)
{
    const Check *checks = result_of(entry)->checks;
    for (CheckId id = 0; id < CHECK_COUNT; id++)
        if (checks[id].status != STATUS_NOT_APPLICABLE && text_is(check_name(id), name))
            return &checks[id];
    return NULL;
}

const char *ckptcheck_entry_check_status(const ckptcheck_entry *entry, const char *check)
{
    const Check *found = find_check(entry, check);
    return found ? status_name(found->status) : NULL;
}

const char *ckptcheck_entry_check_detail(const ckptcheck_entry *entry, const char *check)
{
    const Check *found = find_check(entry, check);
    return found ? found->detail : NULL;
}

const char *ckptcheck_file_path(const ckptcheck_file *file)
{
    return file_of(file)->path;
}

const char *ckptcheck_file_role(const ckptcheck_file *file)
{
    return role_name(file_of(file)->role);
}

const char *ckptcheck_file_format(const ckptcheck_file *file)
{
    return file_of(file)->format;
}

bool ckptcheck_file_bytes(const ckptcheck_file *file, uint64_t *bytes)
{
    return give_count(file_of(file)->bytes, bytes);
}

bool ckptcheck_file_expected_bytes(const ckptcheck_file *file, uint64_t *bytes)
{
    return give_count(file_of(file)->expected_bytes, bytes);
}

const uint8_t *ckptcheck_file_sha256(const ckptcheck_file *file)
{
    return give_sha256(result_digest(file_of(file), DIGEST_SHA256));
}

const uint8_t *ckptcheck_file_expected_sha256(const ckptcheck_file *file)
{
    return give_sha256(result_expected_sha256(file_of(file)));
}
