/* Calls every function of the first release, and is built against that release's header, which never changes. */
#include "ckptcheck/ckptcheck.h"

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void ignore_progress(uint64_t done, uint64_t total, void *context)
{
    (void)done, (void)total, (void)context;
}

static int verify(const char *release, const char *report, const ckptcheck_options *options)
{
    ckptcheck_result *result = ckptcheck_verify(release, options);
    const ckptcheck_finding *found;
    for (size_t i = 0; (found = ckptcheck_result_finding(result, i)); i++)
        printf("%s|%s|%s|%s|%s|%s|%s|%s|%u\n", found->rule, found->severity, or_empty(found->cause), found->entry,
               found->path, found->message, found->hint, found->file, (unsigned)found->line);
    printf("verify %d\n", (int)ckptcheck_result_status(result));
    int error = ckptcheck_report_save(result, "json", 0, report);
    ckptcheck_result_free(result);
    return error;
}

int main(int argc, char **argv)
{
    ckptcheck_options *options = ckptcheck_options_new();
    if (argc != 4 || !options || ckptcheck_options_set(options, "strict", NULL))
        return 1;
    ckptcheck_options_set_progress(options, ignore_progress, NULL);
    int error = verify(argv[1], argv[3], options);
    ckptcheck_options_free(options);

    ckptcheck_result *inspected = ckptcheck_inspect(argv[2], NULL);
    ckptcheck_result *created = ckptcheck_create(argv[2], NULL);
    printf("inspect %d\ncreate %d %s\n", (int)ckptcheck_result_status(inspected), (int)ckptcheck_result_status(created),
           ckptcheck_result_error(created) ? "with a reason" : "");
    printf("%s %s ", ckptcheck_report_format(0), ckptcheck_nearest_rule("tensor_nan"));
    ckptcheck_write_escaped("a\x1b", stdout);
    printf("\n%s %s\n", ckptcheck_version(), ckptcheck_backend());
    error |= ckptcheck_report_write(inspected, "text", CKPTCHECK_QUIET, stdout);
    error |= ckptcheck_explain("tensor-nan", 0, stdout);
    ckptcheck_result_free(inspected);
    ckptcheck_result_free(created);
    return error != 0;
}
