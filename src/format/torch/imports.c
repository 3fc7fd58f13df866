#include "format/torch/imports.h"

#define MEMORY_FORMATS "contiguous_format channels_last channels_last_3d preserve_format"

typedef struct {
    const char *modules, *names;
} ImportNames;

/* Exact names, never a pattern: torch holds functions that run anything, and modules that are named like classes. */
static const ImportNames allowed[] = {
    {"collections", "OrderedDict defaultdict Counter deque"},
    {"builtins", "set frozenset bytearray bytes complex dict list tuple int long float bool str unicode object slice "
                 "range xrange Ellipsis"},
    {"_codecs", "encode"},
    {"copyreg", "_reconstructor"},
    {"argparse", "Namespace"},
    {"types", "SimpleNamespace"},
    {"typing", "Any"},
    {"datetime", "datetime date time timedelta timezone"},
    {"decimal", "Decimal"},
    {"pathlib pathlib._local", "Path PosixPath WindowsPath PurePath PurePosixPath PureWindowsPath"},

    {"torch._utils", "_rebuild_tensor _rebuild_tensor_v2 _rebuild_tensor_v3 _rebuild_parameter "
                     "_rebuild_parameter_with_state _rebuild_qtensor _rebuild_sparse_tensor "
                     "_rebuild_meta_tensor_no_storage _rebuild_nested_tensor _rebuild_wrapper_subclass "
                     "_rebuild_device_tensor_from_cpu_tensor _rebuild_device_tensor_from_numpy"},
    {"torch._tensor", "_rebuild_from_type _rebuild_from_type_v2"},
    {"torch", "Size device Tensor per_tensor_affine per_tensor_symmetric per_channel_affine per_channel_symmetric "
              "per_channel_affine_float_qparams strided sparse_coo bits1x8 bits2x4 bits4x2 int1 int3 int5 int6 int7 "
              "uint1 uint3 uint5 uint6 uint7"},
    {"torch", MEMORY_FORMATS},
    {"torch torch.cuda torch.sparse torch.cuda.sparse",
     "ByteStorage CharStorage BoolStorage ShortStorage IntStorage LongStorage HalfStorage BFloat16Storage FloatStorage "
     "DoubleStorage ComplexFloatStorage ComplexDoubleStorage QInt8Storage QUInt8Storage QInt32Storage QUInt4x2Storage "
     "QUInt2x4Storage UntypedStorage ByteTensor CharTensor BoolTensor ShortTensor IntTensor LongTensor HalfTensor "
     "BFloat16Tensor FloatTensor DoubleTensor"},
    {"torch.storage", "UntypedStorage TypedStorage"},
    {"torch.serialization", "_get_layout"},
    {"torch._C", "Generator"},
    {"torch.torch_version", "TorchVersion"},
    {"torch.nn.parameter", "Parameter Buffer"},
    {"torch.nn.functional", "relu gelu silu"},
    {"torch._C._nn", "gelu"},
    {"torch.jit._pickle", "build_intlist build_doublelist build_boollist build_tensorlist build_tensor_from_id "
                          "restore_type_tag"},

    {"torch.nn.modules.activation",
     "Threshold ReLU RReLU Hardtanh ReLU6 Sigmoid Hardsigmoid Tanh SiLU Mish Hardswish ELU CELU SELU GLU GELU "
     "Hardshrink LeakyReLU LogSigmoid Softplus Softshrink MultiheadAttention PReLU Softsign Tanhshrink Softmin "
     "Softmax Softmax2d LogSoftmax"},
    {"torch.nn.modules.adaptive", "AdaptiveLogSoftmaxWithLoss"},
    {"torch.nn.modules.batchnorm",
     "BatchNorm1d LazyBatchNorm1d BatchNorm2d LazyBatchNorm2d BatchNorm3d LazyBatchNorm3d SyncBatchNorm _BatchNorm"},
    {"torch.nn.modules.channelshuffle", "ChannelShuffle"},
    {"torch.nn.modules.container", "Container Sequential ModuleList ModuleDict ParameterList ParameterDict"},
    {"torch.nn.modules.conv",
     "Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d LazyConv1d LazyConv2d LazyConv3d "
     "LazyConvTranspose1d LazyConvTranspose2d LazyConvTranspose3d _ConvNd"},
    {"torch.nn.modules.distance", "PairwiseDistance CosineSimilarity"},
    {"torch.nn.modules.dropout", "Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout"},
    {"torch.nn.modules.flatten", "Flatten Unflatten"},
    {"torch.nn.modules.fold", "Fold Unfold"},
    {"torch.nn.modules.instancenorm",
     "InstanceNorm1d LazyInstanceNorm1d InstanceNorm2d LazyInstanceNorm2d InstanceNorm3d LazyInstanceNorm3d"},
    {"torch.nn.modules.linear", "Identity Linear NonDynamicallyQuantizableLinear Bilinear LazyLinear _LinearWithBias"},
    {"torch.nn.modules.loss",
     "L1Loss NLLLoss NLLLoss2d PoissonNLLLoss GaussianNLLLoss KLDivLoss MSELoss BCELoss BCEWithLogitsLoss "
     "HingeEmbeddingLoss MultiLabelMarginLoss SmoothL1Loss HuberLoss SoftMarginLoss CrossEntropyLoss "
     "MultiLabelSoftMarginLoss CosineEmbeddingLoss MarginRankingLoss MultiMarginLoss TripletMarginLoss "
     "TripletMarginWithDistanceLoss CTCLoss"},
    {"torch.nn.modules.module", "Module _WrappedHook _IncompatibleKeys"},
    {"torch.nn.modules.normalization", "LocalResponseNorm CrossMapLRN2d LayerNorm GroupNorm RMSNorm"},
    {"torch.nn.modules.padding",
     "CircularPad1d CircularPad2d CircularPad3d ConstantPad1d ConstantPad2d ConstantPad3d ReflectionPad1d "
     "ReflectionPad2d ReflectionPad3d ReplicationPad1d ReplicationPad2d ReplicationPad3d ZeroPad1d ZeroPad2d "
     "ZeroPad3d"},
    {"torch.nn.modules.pixelshuffle", "PixelShuffle PixelUnshuffle"},
    {"torch.nn.modules.pooling",
     "MaxPool1d MaxPool2d MaxPool3d MaxUnpool1d MaxUnpool2d MaxUnpool3d AvgPool1d AvgPool2d AvgPool3d "
     "FractionalMaxPool2d FractionalMaxPool3d LPPool1d LPPool2d LPPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d "
     "AdaptiveMaxPool3d AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveAvgPool3d"},
    {"torch.nn.modules.rnn", "RNNBase RNN LSTM GRU RNNCellBase RNNCell LSTMCell GRUCell"},
    {"torch.nn.modules.sparse", "Embedding EmbeddingBag"},
    {"torch.nn.modules.transformer",
     "Transformer TransformerEncoder TransformerDecoder TransformerEncoderLayer TransformerDecoderLayer"},
    {"torch.nn.modules.upsampling", "Upsample UpsamplingNearest2d UpsamplingBilinear2d"},

    {"torch._dynamo.decorators", "_DimRange"},
    {"torch.nested._internal.nested_tensor", "NestedTensor _rebuild_njt"},
    {"torch.distributed._serialization", "_Entry"},
    {"torch.distributed.tensor torch.distributed.tensor._api torch.distributed._tensor "
     "torch.distributed._tensor.api",
     "DTensor"},
    {"torch.distributed.tensor._dtensor_spec torch.distributed.tensor.placement_types "
     "torch.distributed._tensor.placement_types",
     "DTensorSpec TensorMeta ShardOrderEntry Shard _StridedShard Replicate Partial _Partial"},
    {"torch.distributed.device_mesh torch.distributed._tensor.device_mesh torch.distributed._mesh_layout",
     "DeviceMesh _MeshLayout _FlatLayout"},
    {"torch.distributed._shard.sharded_tensor.api torch.distributed._shard.sharded_tensor.shard "
     "torch.distributed._shard.sharded_tensor.metadata torch.distributed._shard.metadata",
     "ShardedTensor ShardedTensor.ProcessGroupState Shard ShardMetadata ShardedTensorMetadata TensorProperties "
     "MEM_FORMAT_ENCODING"},
    {"torch.distributed._shard.sharding_spec.api torch.distributed._shard.sharding_spec.chunk_sharding_spec",
     "EnumerableShardingSpec ChunkShardingSpec"},
    {"torch.distributed.remote_device", "_remote_device"},
    {"torch.distributed.checkpoint.metadata",
     "Metadata MetadataIndex StorageMeta TensorStorageMetadata BytesStorageMetadata ChunkStorageMetadata "
     "TensorProperties _MEM_FORMAT_ENCODING"},
    {"torch.distributed.checkpoint.filesystem", "_StorageInfo"},
    {"torch.distributed.checkpoint.planner", "SavePlan WriteItem WriteItemType TensorWriteData BytesIOWriteData"},
    {"torch.distributed.fsdp torch.distributed.fsdp.api torch.distributed.fsdp.fully_sharded_data_parallel "
     "torch.distributed.fsdp._fully_shard._fsdp_api",
     "ShardingStrategy BackwardPrefetch StateDictType MixedPrecision CPUOffload FullStateDictConfig "
     "LocalStateDictConfig ShardedStateDictConfig FullOptimStateDictConfig LocalOptimStateDictConfig "
     "ShardedOptimStateDictConfig MixedPrecisionPolicy OffloadPolicy CPUOffloadPolicy"},

    {"numpy", "dtype ndarray float16 float32 float64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 bool bool_"},
    {"numpy.dtypes",
     "BoolDType Int8DType ByteDType UInt8DType UByteDType Int16DType ShortDType UInt16DType UShortDType Int32DType "
     "IntDType UInt32DType UIntDType Int64DType LongDType UInt64DType ULongDType LongLongDType ULongLongDType "
     "Float16DType Float32DType Float64DType LongDoubleDType Complex64DType Complex128DType CLongDoubleDType "
     "ObjectDType BytesDType StrDType VoidDType DateTime64DType TimeDelta64DType StringDType"},
    {"numpy.core.multiarray numpy._core.multiarray", "_reconstruct scalar"},
    {"numpy.core.numeric numpy._core.numeric", "_frombuffer"},
    {"numpy.random._pickle", "__randomstate_ctor __bit_generator_ctor __generator_ctor"},
    {"numpy.random._mt19937 numpy.random._pcg64 numpy.random._philox numpy.random._sfc64",
     "MT19937 PCG64 PCG64DXSM Philox SFC64"},
    {"numpy.random.bit_generator", "SeedSequence __pyx_unpickle_SeedSequence"},
    {"joblib.numpy_pickle", "NumpyArrayWrapper"},

    {"omegaconf.base", "ContainerMetadata Metadata UnionNode"},
    {"omegaconf.dictconfig omegaconf.listconfig", "DictConfig ListConfig"},
    {"omegaconf.nodes", "AnyNode StringNode IntegerNode FloatNode BooleanNode BytesNode PathNode EnumNode"},
    {"lightning.fabric.utilities.data lightning_fabric.utilities.data pytorch_lightning.utilities.parsing",
     "AttributeDict"},

    {"transformers.training_args transformers.training_args_seq2seq",
     "TrainingArguments Seq2SeqTrainingArguments OptimizerNames ParallelMode"},
    {"transformers.trainer_utils",
     "IntervalStrategy SaveStrategy EvaluationStrategy HubStrategy SchedulerType FSDPOption ShardedDDPOption"},
    {"transformers.trainer_pt_utils", "AcceleratorConfig"},
    {"transformers.generation.configuration_utils transformers.generation_utils", "GenerationConfig CompileConfig"},
    {"transformers.debug_utils", "DebugOption"},
    {"transformers.integrations.deepspeed transformers.deepspeed", "HfDeepSpeedConfig HfTrainerDeepSpeedConfig"},
    {"signal", "Signals"},
    {"_io", "BytesIO"},
    {"megatron.core.enums megatron.model.enums", "ModelType"},
    {"megatron.core.transformer.enums", "AttnBackend CudaGraphModule CudaGraphScope InferenceCudaGraphScope"},
    {"megatron.core.rerun_state_machine", "RerunDiagnostic RerunMode RerunState"},
    {"megatron.core.optimizer.optimizer_config", "OptimizerConfig"},
    {"deepspeed.runtime.fp16.loss_scaler", "LossScaler DynamicLossScaler LossScaleConfig"},
    {"deepspeed.runtime.zero.config", "ZeroStageEnum"},
    {"deepspeed.utils.tensor_fragment", "fragment_address"},
    {"accelerate.state", "PartialState AcceleratorState"},
    {"accelerate.parallelism_config", "ParallelismConfig"},
    {"accelerate.utils.dataclasses",
     "DistributedType DeepSpeedPlugin FullyShardedDataParallelPlugin TorchContextParallelConfig "
     "TorchTensorParallelConfig DeepSpeedSequenceParallelConfig"},
    {"accelerate.utils.deepspeed", "HfDeepSpeedConfig"},
};

/* Anything in or beneath one of these. */
static const char dangerous_packages[] =
    "os posix nt posixpath ntpath sys subprocess _posixsubprocess _winapi commands popen2 pty shutil socket _socket "
    "ssl asyncio multiprocessing concurrent threading _thread signal ctypes _ctypes cffi runpy code codeop compileall "
    "py_compile importlib imp _imp _frozen_importlib _frozen_importlib_external zipimport pkgutil pydoc site pdb bdb "
    "cProfile profile trace timeit doctest idlelib pickle _pickle cPickle marshal shelve dill cloudpickle pip "
    "ensurepip venv distutils setuptools webbrowser urllib urllib2 urllib3 http httplib ftplib smtplib telnetlib "
    "requests httpx aiohttp platform inspect gc atexit tempfile " COMPUTED_MODULE;

static const ImportNames dangerous[] = {
    {"builtins", "eval exec execfile compile open file __import__ getattr setattr delattr globals locals vars apply "
                 "input breakpoint help reload"},
    {"io _io codecs", "open open_code FileIO"},
    {"operator _operator", "attrgetter methodcaller"},
    {"types", "CodeType FunctionType"},
    {"typing", "get_type_hints _eval_type"},
    {"logging.config", "fileConfig dictConfig listen"},
    {"yaml", "load unsafe_load full_load"},
    {"torch torch.serialization torch.jit torch.jit._serialization torch.hub numpy numpy.lib.npyio joblib "
     "joblib.numpy_pickle",
     "load"},
    {"torch.hub", "download_url_to_file load_state_dict_from_url"},
    {"torch.storage", "_load_from_bytes"},
    {"torch.utils.collect_env", "run run_and_read_all"},
    {"torch.utils.cpp_extension", "load load_inline"},
    {"numpy.testing._private.utils", "runstring"},
    {"pandas pandas.io.pickle", "read_pickle eval"},
};

static bool is_among(const ImportNames *table, size_t count, const char *module, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (word_in(module, table[i].modules) && word_in(name, table[i].names))
            return true;
    return false;
}

static bool first_part_in(const char *dotted, const char *words)
{
    char part[64] = {0};
    size_t length = strcspn(dotted, ".");
    return length < sizeof part && word_in(memcpy(part, dotted, length), words);
}

/* Protocol 4 lets a name walk attributes: ("torch.serialization", "os.system"), ("x", "f.__globals__"). */
static bool walks_into_danger(const char *name)
{
    if (first_part_in(name, dangerous_packages))
        return true;
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        if (starts_with(dot + 1, "__") || first_part_in(dot + 1, dangerous_packages))
            return true;
    return first_part_in(name, "builtins __builtins__");
}

/* A memory format pickles as `torch.NAME`, from whichever loaded module first has `torch` as an attribute. */
static bool is_memory_format(const char *module, const char *name)
{
    return first_part_in(module, "torch __main__ __mp_main__") && starts_with(name, "torch.") &&
           word_in(name + strlen("torch."), MEMORY_FORMATS);
}

/* Some versions of Python pickle a member of an enumeration as Class.NAME. */
static bool is_member_of_allowed(const char *module, const char *name)
{
    char class[64] = {0};
    size_t length = span_until(name, '.');
    if (!name[length] || length >= sizeof class)
        return false;
    const char *member = name + length + 1;
    bool is_constant = is_ascii_letter(*member) && !member[strspn(member, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")];
    return is_constant && is_among(allowed, COUNT_OF(allowed), module, memcpy(class, name, length));
}

static bool is_allowed(const char *module, const char *name)
{
    return is_among(allowed, COUNT_OF(allowed), module, name) || (text_is(module, "torch") && dtype_named(name)) ||
           is_memory_format(module, name) || is_member_of_allowed(module, name);
}

/* A module that imports `os` or `torch` offers it as an attribute, so "torch.load" is dangerous from any module. */
static bool is_dangerous(const char *module, const char *name)
{
    if (first_part_in(module, dangerous_packages) || walks_into_danger(name))
        return true;
    const char *dot = strrchr(name, '.');
    char owner[64] = {0};
    if (dot && (size_t)(dot - name) < sizeof owner)
        return is_among(dangerous, COUNT_OF(dangerous), memcpy(owner, name, (size_t)(dot - name)), dot + 1);
    return is_among(dangerous, COUNT_OF(dangerous), module, name);
}

ImportRisk import_risk(const char *module, const char *name, bool in_torchscript)
{
    /* The second names a class inside the archive, not a Python module. */
    if (is_allowed(module, name) || (in_torchscript && first_part_in(module, "__torch__")))
        return IMPORT_ALLOWED;
    return is_dangerous(module, name) ? IMPORT_DANGEROUS : IMPORT_UNKNOWN;
}

static bool looks_up_only_allowed(const Pickles *pickles)
{
    for (size_t i = 0; i < pickles->globals.count; i++) {
        const Py *value = pickles->globals.items[i];
        if (value->global.import->is_looked_up && !is_allowed(value->global.module, value->global.name))
            return false;
    }
    return true;
}

static ImportRisk risk_of(const ImportList *list, const Py *value, bool has_harmless_lookups)
{
    const PyImport *import = value->global.import;
    if (import->is_changed)
        return IMPORT_DANGEROUS;
    /* getattr itself, and what it was given, only spell the dotted names that were looked up. */
    if (has_harmless_lookups && !import->uses)
        return IMPORT_ALLOWED;
    ImportRisk risk = import_risk(value->global.module, value->global.name, list->has_torchscript);
    return risk == IMPORT_UNKNOWN && map_get(&list->own_modules, value->global.module) ? IMPORT_ALLOWED : risk;
}

/* The inventory's record of a spelling, which is added if need be. */
static Import *find_import(ImportList *list, Probe *probe, const char *spelling)
{
    Inventory *inventory = probe->inventory;
    const size_t *known = map_get(&list->indexes_by_spelling, spelling);
    if (known)
        return &inventory->imports.items[*known];
    const size_t *index = arena_copy(probe->scratch, &inventory->imports.count, 1, sizeof *index);
    Import import = {.name = text_clone(probe->arena, spelling)};
    if (!index || !PUSH(probe->arena, &inventory->imports, import))
        return NULL;
    map_put(probe->scratch, &list->indexes_by_spelling, import.name, index);
    return LAST(&inventory->imports);
}

/* Loaders hand such bytes to torch.load or pickle.loads, as Transformer Engine does with its extra state. */
static void leave_inner_objects_unchecked(Inventory *inventory)
{
    static const char why[] = "a pickle or archive that it holds as bytes is not read";
    if (!inventory->code_unchecked)
        inventory->code_unchecked = why;
    if (!inventory->others_unchecked)
        inventory->others_unchecked = why;
}

bool import_list_add(ImportList *list, Probe *probe, const Pickles *pickles)
{
    if (pickles->holds_saved_object)
        leave_inner_objects_unchecked(probe->inventory);
    bool has_harmless_lookups = looks_up_only_allowed(pickles);
    for (size_t i = 0; i < pickles->globals.count; i++) {
        const Py *value = pickles->globals.items[i];
        Import *import = find_import(list, probe, value->global.import->spelling);
        if (!import)
            return false;
        ImportRisk risk = risk_of(list, value, has_harmless_lookups);
        import->risk = risk > import->risk ? risk : import->risk;
        import->is_changed |= value->global.import->is_changed;
    }
    return true;
}

bool record_imports(Probe *probe, const Pickles *pickles)
{
    return import_list_add(&(ImportList){0}, probe, pickles);
}
