/* The syntax of AWS's shared `credentials` and `config` files: INI, with settings that may be grouped beneath a name.
 */
#ifndef CKPTCHECK_STORE_S3_SHARED_FILE_H
#define CKPTCHECK_STORE_S3_SHARED_FILE_H

#include "base/fault.h"

typedef struct {
    const char *section; /* "profile NAME" and "services NAME" have one space and no quotes */
    const char *name;    /* in lower case, and "s3.endpoint_url" in a group; "" for the section's heading */
    const char *value;
} AwsSetting;

typedef VEC(AwsSetting) AwsSharedFile;

/* A fault gives the line and never its text, which may be a secret. */
bool aws_file_parse(Arena *arena, const char *text, AwsSharedFile *file, Fault *fault);

bool aws_file_has_section(const AwsSharedFile *file, const char *section);

/* The last value that is given, or NULL if there is none or it is empty. */
const char *aws_file_value(const AwsSharedFile *file, const char *section, const char *name);

#endif
