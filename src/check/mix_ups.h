/* What the checks of one entry leave in the report for explain_mix_ups. */
#ifndef CKPTCHECK_CHECK_MIX_UPS_H
#define CKPTCHECK_CHECK_MIX_UPS_H

#include "architecture/architecture.h"
#include "check/record.h"
#include "model/model.h"

typedef struct {
    const Model *model;
    FitCandidate candidate; /* without its structure */
} OfferedModel;

typedef VEC(OfferedModel) OfferedModels;

FitQuestion fit_question(const char *config_path, const Doc *config, const Tensors *tensors, LoaderTraits loader);

/* Copies the config and the messages. */
void keep_contradicted_config(Recorder *recorder, const ContradictedConfig *config);

/* Adds the model, unless there are enough or one of its size. */
void offer_model(Recorder *recorder, OfferedModels *offered, OfferedModel model);

/* Copies their names and shapes, which is wasted unless some config is or may yet be contradicted. */
void keep_offered_models(Recorder *recorder, const OfferedModels *offered);

#endif
