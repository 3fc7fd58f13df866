/*
 * libckptcheck: verify a release of model checkpoints against its manifest.
 *
 * The library never exits, prints or reads the environment on its own. Calls on different objects may run at the same
 * time. Strings that it returns are UTF-8 where their source was, may hold control characters from the files checked,
 * and live as long as the object that they came from.
 */
#ifndef CKPTCHECK_H
#define CKPTCHECK_H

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

/* ---- Options ---- */

typedef struct ckptcheck_options ckptcheck_options;

/* Returns NULL when out of memory. */
CKPTCHECK_API ckptcheck_options *ckptcheck_options_new(void);
CKPTCHECK_API void ckptcheck_options_free(ckptcheck_options *options);

/*
 * Sets an option by its command-line name, without the dashes: ("only", "base"), or ("strict", NULL) for one that
 * takes no value. The value is copied. Returns NULL, or a message if the name or the value is wrong.
 */
CKPTCHECK_API const char *ckptcheck_options_set(ckptcheck_options *options, const char *name, const char *value);

/* Called about ten times a second while large files are read: from any thread, one call at a time. */
typedef void (*ckptcheck_progress_fn)(uint64_t bytes_done, uint64_t bytes_total, void *context);
CKPTCHECK_API void ckptcheck_options_set_progress(ckptcheck_options *options, ckptcheck_progress_fn progress,
                                                  void *context);

/* ---- Commands ---- */

typedef struct ckptcheck_result ckptcheck_result;

/* `options` may be NULL. The result is the caller's to free. NULL means out of memory, and is valid everywhere below.
 */
CKPTCHECK_API ckptcheck_result *ckptcheck_verify(const char *path, const ckptcheck_options *options);
CKPTCHECK_API ckptcheck_result *ckptcheck_inspect(const char *file, const ckptcheck_options *options);
CKPTCHECK_API ckptcheck_result *ckptcheck_create(const char *folder, const ckptcheck_options *options);
CKPTCHECK_API void ckptcheck_result_free(ckptcheck_result *result);

/* ---- Results ---- */

/* The values are the command's exit codes. */
typedef enum { CKPTCHECK_PASS = 0, CKPTCHECK_FAIL = 1, CKPTCHECK_ERROR = 2 } ckptcheck_status;

CKPTCHECK_API ckptcheck_status ckptcheck_result_status(const ckptcheck_result *result);

/* Why the status is CKPTCHECK_ERROR; NULL otherwise. */
CKPTCHECK_API const char *ckptcheck_result_error(const ckptcheck_result *result);

/* The fields of the JSON report's findings; NULL or 0 where there is none. Later versions only add at the end. */
typedef struct {
    const char *rule, *severity, *cause, *entry, *path, *message, *hint, *file;
    uint32_t line;
} ckptcheck_finding;

/* Returns NULL past the last finding. */
CKPTCHECK_API const ckptcheck_finding *ckptcheck_result_finding(const ckptcheck_result *result, size_t index);

/* ---- Reports ---- */

enum { CKPTCHECK_COLOR = 1, CKPTCHECK_QUIET = 2, CKPTCHECK_VERBOSE = 4 };

/* The report formats, "text" first; NULL past the last. An inspection has only "text" and "json". */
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

/* Writes untrusted text so that neither a terminal nor a CI runner takes any of it for a command. */
CKPTCHECK_API void ckptcheck_write_escaped(const char *text, FILE *out);

#ifdef __cplusplus
}
#endif

#endif
