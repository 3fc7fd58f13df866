/*
 * libckptcheck: verify a release of model checkpoints against its manifest.
 *
 * The library never exits, prints or reads the environment on its own. Calls on different objects may run at the same
 * time. Strings that it returns are UTF-8 where their source was, may hold control characters from the files checked,
 * and live as long as the object that they came from.
 */
#ifndef CKPTCHECK_H
#define CKPTCHECK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CKPTCHECK_API __attribute__((visibility("default")))

CKPTCHECK_API const char *ckptcheck_version(void);

/* Names the SHA-256 and scan kernels chosen for this CPU. */
CKPTCHECK_API const char *ckptcheck_backend(void);

/*
 * Lets later commands map files that are in the page cache instead of copying them, which is faster. It installs a
 * handler of SIGBUS for the whole process, which passes on any signal that is not about such a file. Without this call
 * the library only reads, and touches no signal's handler.
 */
CKPTCHECK_API void ckptcheck_allow_mapping(void);

/* ---- Options ---- */

typedef struct ckptcheck_options ckptcheck_options;

/* Returns NULL when out of memory. */
CKPTCHECK_API ckptcheck_options *ckptcheck_options_new(void);
CKPTCHECK_API void ckptcheck_options_free(ckptcheck_options *options);

/*
 * Sets an option by its command-line name, without the dashes: ("only", "base"), or ("strict", NULL) for one that
 * takes no value. The value is copied. Returns NULL, or a message if the name or the value is wrong.
 *
 * ("settings", PATH) reads and checks that file at once. Each command then takes what the file has for it, and whatever
 * is set here outranks that, in either order. ("no-strict", NULL) sets aside what the file says of "strict".
 */
CKPTCHECK_API const char *ckptcheck_options_set(ckptcheck_options *options, const char *name, const char *value);

/* Called up to ten times a second while large files are read: one call at a time, on a thread that does no reading. */
typedef void (*ckptcheck_progress_fn)(uint64_t bytes_done, uint64_t bytes_total, void *context);
CKPTCHECK_API void ckptcheck_options_set_progress(ckptcheck_options *options, ckptcheck_progress_fn progress,
                                                  void *context);

/* Called if the key to sign with is encrypted and no file has its passphrase. Writes it as a string, and returns 0. */
typedef int (*ckptcheck_passphrase_fn)(char *buffer, size_t size, void *context);
CKPTCHECK_API void ckptcheck_options_set_passphrase(ckptcheck_options *options, ckptcheck_passphrase_fn ask,
                                                    void *context);

/*
 * Lets a command that is given a URL ask for variables such as HF_TOKEN and https_proxy; without this it sees none. The
 * function returns NULL for one that is unset. It is called on the command's own thread, and its answer is copied.
 */
typedef const char *(*ckptcheck_environment_fn)(const char *name, void *context);
CKPTCHECK_API void ckptcheck_options_set_environment(ckptcheck_options *options, ckptcheck_environment_fn environment,
                                                     void *context);

/*
 * Makes every command that has these options, now or later, end soon with CKPTCHECK_ERROR and the error "cancelled".
 * One that has finished reading may still give its result; a cancelled create writes nothing. It may be called from any
 * thread, from the progress function or from a signal handler.
 */
CKPTCHECK_API void ckptcheck_cancel(ckptcheck_options *options);

/* ---- The commands and options that there are. Later versions only add members at the end. ---- */

typedef struct {
    const char *name;
    const char *operands; /* as a usage line shows them, such as "[PATH]" */
    size_t least_operands, most_operands;
    const char *summary, *description;
    const char *examples;    /* lines of arguments, each ended by a newline */
    const char *exit_status; /* may be NULL */
} ckptcheck_command_info;

typedef struct {
    const char *name;
    char letter;          /* its short form, or 0 */
    const char *value;    /* what its value is called, such as "FILE"; NULL if it takes none */
    const char *choices;  /* the values, or their parts before "=", between spaces and the default first; or NULL */
    const char *commands; /* those that take it, between spaces; NULL for all */
    const char *group, *help;
    const char *detail;  /* what the manual adds to the help, or NULL */
    bool repeats;        /* each value counts, and not only the last */
    bool is_for_program; /* it is about printing, and ckptcheck_options_set does not take it */
    bool accumulates;    /* its values add to those of a settings file, instead of replacing them */
} ckptcheck_option_info;

/* These return NULL past the last. With no `command`, an option comes once for each way that commands describe it. */
CKPTCHECK_API const ckptcheck_command_info *ckptcheck_command(size_t index);
CKPTCHECK_API const ckptcheck_option_info *ckptcheck_option(const char *command, size_t index);

/*
 * Hands over what the settings file gives the command among the options that are about printing. `value` is NULL for a
 * flag, and lives as long as the options. Returns false when out of memory.
 */
typedef void (*ckptcheck_setting_fn)(const ckptcheck_option_info *option, const char *value, void *context);
CKPTCHECK_API bool ckptcheck_options_each_for_program(const ckptcheck_options *options, const char *command,
                                                      ckptcheck_setting_fn take, void *context);

/* ---- Commands ---- */

typedef struct ckptcheck_result ckptcheck_result;

/* `options` may be NULL. The result is the caller's to free. NULL means out of memory, and is valid everywhere below.
 */
CKPTCHECK_API ckptcheck_result *ckptcheck_verify(const char *path, const ckptcheck_options *options);
/* One result that holds a result for each release, as ckptcheck_verify also gives with the option "recursive". */
CKPTCHECK_API ckptcheck_result *ckptcheck_verify_many(const char *const *paths, size_t count,
                                                      const ckptcheck_options *options);
CKPTCHECK_API ckptcheck_result *ckptcheck_inspect(const char *file, const ckptcheck_options *options);
CKPTCHECK_API ckptcheck_result *ckptcheck_create(const char *folder, const ckptcheck_options *options);
CKPTCHECK_API ckptcheck_result *ckptcheck_sign(const char *folder, const ckptcheck_options *options);
/* Joins the JSON reports of runs with the option "shard", under the options that they had. */
CKPTCHECK_API ckptcheck_result *ckptcheck_merge(const char *const *reports, size_t count);
/* CKPTCHECK_PASS means that the weights are the same, and CKPTCHECK_FAIL that they differ. */
CKPTCHECK_API ckptcheck_result *ckptcheck_diff(const char *a, const char *b, const ckptcheck_options *options);
CKPTCHECK_API void ckptcheck_result_free(ckptcheck_result *result);

/* ---- Results ---- */

/* The values are the command's exit codes. */
typedef enum { CKPTCHECK_PASS = 0, CKPTCHECK_FAIL = 1, CKPTCHECK_ERROR = 2 } ckptcheck_status;

CKPTCHECK_API ckptcheck_status ckptcheck_result_status(const ckptcheck_result *result);

/* Why the status is CKPTCHECK_ERROR; NULL otherwise. */
CKPTCHECK_API const char *ckptcheck_result_error(const ckptcheck_result *result);

/*
 * One of many releases; NULL past the last. It belongs to `result`, whose own findings are only those outside any
 * release. One that could not be verified has CKPTCHECK_ERROR, which makes the whole CKPTCHECK_FAIL.
 */
CKPTCHECK_API const ckptcheck_result *ckptcheck_result_release(const ckptcheck_result *result, size_t index);

/* The folder, manifest or URL of such a release; NULL for any other result. */
CKPTCHECK_API const char *ckptcheck_result_path(const ckptcheck_result *release);

/* Who signed exactly the files that were checked; NULL unless a signature was required or made, and holds. */
CKPTCHECK_API const char *ckptcheck_result_signer(const ckptcheck_result *result);

/* The fields of the JSON report's findings; NULL or 0 where there is none. Later versions only add at the end. */
typedef struct {
    const char *rule, *severity, *cause, *entry, *path, *message, *hint, *file;
    uint32_t line;
    const char *expected, *found;
    bool allowed;
} ckptcheck_finding;

/* Returns NULL past the last finding. */
CKPTCHECK_API const ckptcheck_finding *ckptcheck_result_finding(const ckptcheck_result *result, size_t index);

/* Claims that no file can answer for. Returns false past the last. What a check left out is in its detail, below. */
CKPTCHECK_API bool ckptcheck_result_not_checked(const ckptcheck_result *result, size_t index, const char **what,
                                                const char **why);

/*
 * ---- Entries and their files ----
 *
 * The values are those of the JSON report. A string or digest that is not known is NULL; for a number that is not, the
 * function returns false and writes nothing.
 */

typedef struct ckptcheck_entry ckptcheck_entry;
typedef struct ckptcheck_file ckptcheck_file;

/* These return NULL past the last. */
CKPTCHECK_API const ckptcheck_entry *ckptcheck_result_entry(const ckptcheck_result *result, size_t index);
CKPTCHECK_API const ckptcheck_file *ckptcheck_entry_file(const ckptcheck_entry *entry, size_t index);
CKPTCHECK_API const char *ckptcheck_check_name(size_t index);

CKPTCHECK_API const char *ckptcheck_entry_name(const ckptcheck_entry *entry);
CKPTCHECK_API const char *ckptcheck_entry_verdict(const ckptcheck_entry *entry); /* "pass", "fail" or "skipped" */
CKPTCHECK_API const char *ckptcheck_entry_scale(const ckptcheck_entry *entry);
CKPTCHECK_API bool ckptcheck_entry_step(const ckptcheck_entry *entry, uint64_t *step);
CKPTCHECK_API bool ckptcheck_entry_elements(const ckptcheck_entry *entry, uint64_t *elements);

/* "pass", "fail", "warn" or "skipped", and what was found or why not. NULL if the check does not apply. */
CKPTCHECK_API const char *ckptcheck_entry_check_status(const ckptcheck_entry *entry, const char *check);
CKPTCHECK_API const char *ckptcheck_entry_check_detail(const ckptcheck_entry *entry, const char *check);

CKPTCHECK_API const char *ckptcheck_file_path(const ckptcheck_file *file);
CKPTCHECK_API const char *ckptcheck_file_role(const ckptcheck_file *file);
CKPTCHECK_API const char *ckptcheck_file_format(const ckptcheck_file *file);
CKPTCHECK_API bool ckptcheck_file_bytes(const ckptcheck_file *file, uint64_t *bytes);
CKPTCHECK_API bool ckptcheck_file_expected_bytes(const ckptcheck_file *file, uint64_t *bytes);

/* 32 bytes each. */
CKPTCHECK_API const uint8_t *ckptcheck_file_sha256(const ckptcheck_file *file);
CKPTCHECK_API const uint8_t *ckptcheck_file_expected_sha256(const ckptcheck_file *file);

/* ---- The tensors of a diff ---- */

/* Later versions only add at the end. */
typedef struct {
    const char *entry; /* NULL unless releases were compared */
    const char *name;
    const char *status;        /* "same", "cast", "changed", "reshaped", "added" or "removed" */
    double max_abs_difference; /* NaN where there is none to tell */
} ckptcheck_tensor_diff;

/* Returns NULL past the last. */
CKPTCHECK_API const ckptcheck_tensor_diff *ckptcheck_result_tensor_diff(const ckptcheck_result *result, size_t index);

/* ---- Reports ---- */

enum { CKPTCHECK_COLOR = 1, CKPTCHECK_QUIET = 2, CKPTCHECK_VERBOSE = 4 };

/* The report formats, "text" first; NULL past the last. An inspection has "text" and "json", and a diff also
 "markdown". */
CKPTCHECK_API const char *ckptcheck_report_format(size_t index);

/* These return 0 or an errno: EINVAL for an unknown format, or for a result with status CKPTCHECK_ERROR. */
CKPTCHECK_API int ckptcheck_report_write(const ckptcheck_result *result, const char *format, unsigned flags, FILE *out);

/* Replaces a regular file atomically. Returns EEXIST, and writes nothing, for a file that the result has checked. */
CKPTCHECK_API int ckptcheck_report_save(const ckptcheck_result *result, const char *format, unsigned flags,
                                        const char *path);

/* Describes one rule, or lists all for NULL. Returns 0 or an errno: EINVAL for an unknown rule. */
CKPTCHECK_API int ckptcheck_explain(const char *rule, unsigned flags, FILE *out);

/* The rule id that is most like `rule`: itself, if it is one. */
CKPTCHECK_API const char *ckptcheck_nearest_rule(const char *rule);

/*
 * Writes untrusted text so that neither a terminal nor a CI runner takes any of it for a command. A URL's user name,
 * password and query are left out.
 */
CKPTCHECK_API void ckptcheck_write_escaped(const char *text, FILE *out);

#ifdef __cplusplus
}
#endif

#endif
