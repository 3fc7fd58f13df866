/* What the checks of stated values share. */
#ifndef CKPTCHECK_CHECK_STATED_H
#define CKPTCHECK_CHECK_STATED_H

#include "check/check.h"
#include "layout/stated.h"

/* The key that --scale-key or --step-key gives for the topic, or NULL. */
const char *given_key(const Options *options, Topic topic);
/* What the entry's sound files state. */
StatedValues believed_values(Checker *checker, Topic topic);
/* A value of the topic as a message shows it. */
const char *show_stated(Checker *checker, Topic topic, const Doc *value);
/* `source` is what says `reference`: the manifest, a name or another file. */
void flag_mismatch(Checker *checker, Topic topic, const StatedValue *stated, const Doc *reference, const char *source);
/* Adds to a finding which other entry declares the value, if just one does. `what` is a topic's name or "elements". */
void name_fitting_entry(Checker *checker, Finding *finding, const char *what, const char *value);

/* What the names state, against the value that settled the topic (names.c). */
void check_named_scale(Checker *checker, const StatedValue *stated);
void check_named_step(Checker *checker, const StatedValue *stated);

#endif
