from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class OptionError(_message.Message):
    __slots__ = ("option", "message")
    OPTION_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    option: str
    message: str
    def __init__(self, option: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Transient(_message.Message):
    __slots__ = ("after_ms",)
    AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    after_ms: int
    def __init__(self, after_ms: _Optional[int] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("version", "components")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    version: str
    components: _containers.RepeatedCompositeFieldContainer[Description]
    def __init__(self, version: _Optional[str] = ..., components: _Optional[_Iterable[_Union[Description, _Mapping]]] = ...) -> None: ...

class Description(_message.Message):
    __slots__ = ("kind", "name", "summary", "schema", "env", "code", "task_use")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SCHEMA_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    CODE_FIELD_NUMBER: _ClassVar[int]
    TASK_USE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    summary: str
    schema: bytes
    env: _containers.RepeatedScalarFieldContainer[str]
    code: str
    task_use: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., summary: _Optional[str] = ..., schema: _Optional[bytes] = ..., env: _Optional[_Iterable[str]] = ..., code: _Optional[str] = ..., task_use: _Optional[str] = ...) -> None: ...

class OpenRequest(_message.Message):
    __slots__ = ("kind", "name", "options", "state", "task", "env", "scope", "model")
    class EnvEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    options: bytes
    state: bytes
    task: Task
    env: _containers.ScalarMap[str, str]
    scope: str
    model: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., options: _Optional[bytes] = ..., state: _Optional[bytes] = ..., task: _Optional[_Union[Task, _Mapping]] = ..., env: _Optional[_Mapping[str, str]] = ..., scope: _Optional[str] = ..., model: _Optional[str] = ...) -> None: ...

class OpenResponse(_message.Message):
    __slots__ = ("handle", "options", "traits")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    TRAITS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    options: bytes
    traits: Traits
    def __init__(self, handle: _Optional[int] = ..., options: _Optional[bytes] = ..., traits: _Optional[_Union[Traits, _Mapping]] = ...) -> None: ...

class Traits(_message.Message):
    __slots__ = ("generates", "scores", "fits", "q", "approximate", "sparse", "reads", "maps", "stationary", "tasks", "features", "landmarks", "variance", "batch", "service", "own_prior", "unlabelled", "remembers", "asides", "shows", "trusted", "biased", "max_labels", "delegates")
    GENERATES_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    FITS_FIELD_NUMBER: _ClassVar[int]
    Q_FIELD_NUMBER: _ClassVar[int]
    APPROXIMATE_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    MAPS_FIELD_NUMBER: _ClassVar[int]
    STATIONARY_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    VARIANCE_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    OWN_PRIOR_FIELD_NUMBER: _ClassVar[int]
    UNLABELLED_FIELD_NUMBER: _ClassVar[int]
    REMEMBERS_FIELD_NUMBER: _ClassVar[int]
    ASIDES_FIELD_NUMBER: _ClassVar[int]
    SHOWS_FIELD_NUMBER: _ClassVar[int]
    TRUSTED_FIELD_NUMBER: _ClassVar[int]
    BIASED_FIELD_NUMBER: _ClassVar[int]
    MAX_LABELS_FIELD_NUMBER: _ClassVar[int]
    DELEGATES_FIELD_NUMBER: _ClassVar[int]
    generates: bool
    scores: bool
    fits: bool
    q: str
    approximate: bool
    sparse: bool
    reads: str
    maps: bool
    stationary: bool
    tasks: _containers.RepeatedScalarFieldContainer[str]
    features: bool
    landmarks: int
    variance: bool
    batch: int
    service: bool
    own_prior: bool
    unlabelled: bool
    remembers: bool
    asides: bool
    shows: int
    trusted: bool
    biased: bool
    max_labels: int
    delegates: bool
    def __init__(self, generates: _Optional[bool] = ..., scores: _Optional[bool] = ..., fits: _Optional[bool] = ..., q: _Optional[str] = ..., approximate: _Optional[bool] = ..., sparse: _Optional[bool] = ..., reads: _Optional[str] = ..., maps: _Optional[bool] = ..., stationary: _Optional[bool] = ..., tasks: _Optional[_Iterable[str]] = ..., features: _Optional[bool] = ..., landmarks: _Optional[int] = ..., variance: _Optional[bool] = ..., batch: _Optional[int] = ..., service: _Optional[bool] = ..., own_prior: _Optional[bool] = ..., unlabelled: _Optional[bool] = ..., remembers: _Optional[bool] = ..., asides: _Optional[bool] = ..., shows: _Optional[int] = ..., trusted: _Optional[bool] = ..., biased: _Optional[bool] = ..., max_labels: _Optional[int] = ..., delegates: _Optional[bool] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("description", "labels", "prior", "pair", "seed", "label_descriptions", "label_values")
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    PRIOR_FIELD_NUMBER: _ClassVar[int]
    PAIR_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    LABEL_DESCRIPTIONS_FIELD_NUMBER: _ClassVar[int]
    LABEL_VALUES_FIELD_NUMBER: _ClassVar[int]
    description: str
    labels: _containers.RepeatedScalarFieldContainer[str]
    prior: Prior
    pair: bool
    seed: int
    label_descriptions: _containers.RepeatedScalarFieldContainer[str]
    label_values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, description: _Optional[str] = ..., labels: _Optional[_Iterable[str]] = ..., prior: _Optional[_Union[Prior, _Mapping]] = ..., pair: _Optional[bool] = ..., seed: _Optional[int] = ..., label_descriptions: _Optional[_Iterable[str]] = ..., label_values: _Optional[_Iterable[str]] = ...) -> None: ...

class Prior(_message.Message):
    __slots__ = ("model", "prompts", "sampling", "first_prompts", "first_texts", "scorer", "edit")
    class Prompts(_message.Message):
        __slots__ = ("prompts",)
        PROMPTS_FIELD_NUMBER: _ClassVar[int]
        prompts: _containers.RepeatedCompositeFieldContainer[Prompt]
        def __init__(self, prompts: _Optional[_Iterable[_Union[Prompt, _Mapping]]] = ...) -> None: ...
    class Edit(_message.Message):
        __slots__ = ("moves", "synonyms", "fillers")
        class Words(_message.Message):
            __slots__ = ("words",)
            WORDS_FIELD_NUMBER: _ClassVar[int]
            words: _containers.RepeatedScalarFieldContainer[str]
            def __init__(self, words: _Optional[_Iterable[str]] = ...) -> None: ...
        MOVES_FIELD_NUMBER: _ClassVar[int]
        SYNONYMS_FIELD_NUMBER: _ClassVar[int]
        FILLERS_FIELD_NUMBER: _ClassVar[int]
        moves: _containers.RepeatedScalarFieldContainer[str]
        synonyms: _containers.RepeatedCompositeFieldContainer[Prior.Edit.Words]
        fillers: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, moves: _Optional[_Iterable[str]] = ..., synonyms: _Optional[_Iterable[_Union[Prior.Edit.Words, _Mapping]]] = ..., fillers: _Optional[_Iterable[str]] = ...) -> None: ...
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PROMPTS_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_FIELD_NUMBER: _ClassVar[int]
    FIRST_PROMPTS_FIELD_NUMBER: _ClassVar[int]
    FIRST_TEXTS_FIELD_NUMBER: _ClassVar[int]
    SCORER_FIELD_NUMBER: _ClassVar[int]
    EDIT_FIELD_NUMBER: _ClassVar[int]
    model: str
    prompts: _containers.RepeatedCompositeFieldContainer[Prior.Prompts]
    sampling: Sampling
    first_prompts: _containers.RepeatedCompositeFieldContainer[Prompt]
    first_texts: _containers.RepeatedScalarFieldContainer[str]
    scorer: str
    edit: _containers.RepeatedCompositeFieldContainer[Prior.Edit]
    def __init__(self, model: _Optional[str] = ..., prompts: _Optional[_Iterable[_Union[Prior.Prompts, _Mapping]]] = ..., sampling: _Optional[_Union[Sampling, _Mapping]] = ..., first_prompts: _Optional[_Iterable[_Union[Prompt, _Mapping]]] = ..., first_texts: _Optional[_Iterable[str]] = ..., scorer: _Optional[str] = ..., edit: _Optional[_Iterable[_Union[Prior.Edit, _Mapping]]] = ...) -> None: ...

class LoadRequest(_message.Message):
    __slots__ = ("handle",)
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    handle: int
    def __init__(self, handle: _Optional[int] = ...) -> None: ...

class LoadResponse(_message.Message):
    __slots__ = ("what", "done", "total", "revision")
    WHAT_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    REVISION_FIELD_NUMBER: _ClassVar[int]
    what: str
    done: int
    total: int
    revision: Revision
    def __init__(self, what: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ..., revision: _Optional[_Union[Revision, _Mapping]] = ...) -> None: ...

class Revision(_message.Message):
    __slots__ = ("id", "arithmetic", "pin", "labelled_rows", "unlabelled_rows", "notes", "fingerprint", "unreachable")
    ID_FIELD_NUMBER: _ClassVar[int]
    ARITHMETIC_FIELD_NUMBER: _ClassVar[int]
    PIN_FIELD_NUMBER: _ClassVar[int]
    LABELLED_ROWS_FIELD_NUMBER: _ClassVar[int]
    UNLABELLED_ROWS_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    FINGERPRINT_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_FIELD_NUMBER: _ClassVar[int]
    id: str
    arithmetic: str
    pin: bytes
    labelled_rows: int
    unlabelled_rows: int
    notes: _containers.RepeatedScalarFieldContainer[str]
    fingerprint: str
    unreachable: bool
    def __init__(self, id: _Optional[str] = ..., arithmetic: _Optional[str] = ..., pin: _Optional[bytes] = ..., labelled_rows: _Optional[int] = ..., unlabelled_rows: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ..., fingerprint: _Optional[str] = ..., unreachable: _Optional[bool] = ...) -> None: ...

class CloseRequest(_message.Message):
    __slots__ = ("handle",)
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    handle: int
    def __init__(self, handle: _Optional[int] = ...) -> None: ...

class CloseResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Item(_message.Message):
    __slots__ = ("text", "text2")
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXT2_FIELD_NUMBER: _ClassVar[int]
    text: str
    text2: str
    def __init__(self, text: _Optional[str] = ..., text2: _Optional[str] = ...) -> None: ...

class Point(_message.Message):
    __slots__ = ("item", "vector", "key", "width")
    ITEM_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    item: Item
    vector: bytes
    key: int
    width: int
    def __init__(self, item: _Optional[_Union[Item, _Mapping]] = ..., vector: _Optional[bytes] = ..., key: _Optional[int] = ..., width: _Optional[int] = ...) -> None: ...

class Aside(_message.Message):
    __slots__ = ("path", "bytes")
    PATH_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    path: str
    bytes: int
    def __init__(self, path: _Optional[str] = ..., bytes: _Optional[int] = ...) -> None: ...

class FitRequest(_message.Message):
    __slots__ = ("handle", "points", "aside")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    ASIDE_FIELD_NUMBER: _ClassVar[int]
    handle: int
    points: _containers.RepeatedCompositeFieldContainer[Point]
    aside: Aside
    def __init__(self, handle: _Optional[int] = ..., points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., aside: _Optional[_Union[Aside, _Mapping]] = ...) -> None: ...

class FitResponse(_message.Message):
    __slots__ = ("state",)
    STATE_FIELD_NUMBER: _ClassVar[int]
    state: bytes
    def __init__(self, state: _Optional[bytes] = ...) -> None: ...

class Prompt(_message.Message):
    __slots__ = ("system", "user", "start")
    SYSTEM_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    system: str
    user: str
    start: str
    def __init__(self, system: _Optional[str] = ..., user: _Optional[str] = ..., start: _Optional[str] = ...) -> None: ...

class Sampling(_message.Message):
    __slots__ = ("temperature", "top_k", "top_p", "max_tokens", "stop")
    TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
    TOP_K_FIELD_NUMBER: _ClassVar[int]
    TOP_P_FIELD_NUMBER: _ClassVar[int]
    MAX_TOKENS_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    temperature: float
    top_k: int
    top_p: float
    max_tokens: int
    stop: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, temperature: _Optional[float] = ..., top_k: _Optional[int] = ..., top_p: _Optional[float] = ..., max_tokens: _Optional[int] = ..., stop: _Optional[_Iterable[str]] = ...) -> None: ...

class GenerateRequest(_message.Message):
    __slots__ = ("handle", "generations")
    class Generation(_message.Message):
        __slots__ = ("prompt", "sampling", "seed")
        PROMPT_FIELD_NUMBER: _ClassVar[int]
        SAMPLING_FIELD_NUMBER: _ClassVar[int]
        SEED_FIELD_NUMBER: _ClassVar[int]
        prompt: Prompt
        sampling: Sampling
        seed: int
        def __init__(self, prompt: _Optional[_Union[Prompt, _Mapping]] = ..., sampling: _Optional[_Union[Sampling, _Mapping]] = ..., seed: _Optional[int] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    GENERATIONS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    generations: _containers.RepeatedCompositeFieldContainer[GenerateRequest.Generation]
    def __init__(self, handle: _Optional[int] = ..., generations: _Optional[_Iterable[_Union[GenerateRequest.Generation, _Mapping]]] = ...) -> None: ...

class GenerateResponse(_message.Message):
    __slots__ = ("completions",)
    class Completion(_message.Message):
        __slots__ = ("text", "finish", "prompt_tokens", "output_tokens")
        TEXT_FIELD_NUMBER: _ClassVar[int]
        FINISH_FIELD_NUMBER: _ClassVar[int]
        PROMPT_TOKENS_FIELD_NUMBER: _ClassVar[int]
        OUTPUT_TOKENS_FIELD_NUMBER: _ClassVar[int]
        text: str
        finish: str
        prompt_tokens: int
        output_tokens: int
        def __init__(self, text: _Optional[str] = ..., finish: _Optional[str] = ..., prompt_tokens: _Optional[int] = ..., output_tokens: _Optional[int] = ...) -> None: ...
    COMPLETIONS_FIELD_NUMBER: _ClassVar[int]
    completions: _containers.RepeatedCompositeFieldContainer[GenerateResponse.Completion]
    def __init__(self, completions: _Optional[_Iterable[_Union[GenerateResponse.Completion, _Mapping]]] = ...) -> None: ...

class ScoreRequest(_message.Message):
    __slots__ = ("handle", "continuations")
    class Continuation(_message.Message):
        __slots__ = ("prompt", "text", "temperature", "ends", "stop")
        PROMPT_FIELD_NUMBER: _ClassVar[int]
        TEXT_FIELD_NUMBER: _ClassVar[int]
        TEMPERATURE_FIELD_NUMBER: _ClassVar[int]
        ENDS_FIELD_NUMBER: _ClassVar[int]
        STOP_FIELD_NUMBER: _ClassVar[int]
        prompt: Prompt
        text: str
        temperature: float
        ends: bool
        stop: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, prompt: _Optional[_Union[Prompt, _Mapping]] = ..., text: _Optional[str] = ..., temperature: _Optional[float] = ..., ends: _Optional[bool] = ..., stop: _Optional[_Iterable[str]] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    CONTINUATIONS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    continuations: _containers.RepeatedCompositeFieldContainer[ScoreRequest.Continuation]
    def __init__(self, handle: _Optional[int] = ..., continuations: _Optional[_Iterable[_Union[ScoreRequest.Continuation, _Mapping]]] = ...) -> None: ...

class ScoreResponse(_message.Message):
    __slots__ = ("scores",)
    class Score(_message.Message):
        __slots__ = ("log_probs", "prompt_tokens")
        LOG_PROBS_FIELD_NUMBER: _ClassVar[int]
        PROMPT_TOKENS_FIELD_NUMBER: _ClassVar[int]
        log_probs: _containers.RepeatedScalarFieldContainer[float]
        prompt_tokens: int
        def __init__(self, log_probs: _Optional[_Iterable[float]] = ..., prompt_tokens: _Optional[int] = ...) -> None: ...
    SCORES_FIELD_NUMBER: _ClassVar[int]
    scores: _containers.RepeatedCompositeFieldContainer[ScoreResponse.Score]
    def __init__(self, scores: _Optional[_Iterable[_Union[ScoreResponse.Score, _Mapping]]] = ...) -> None: ...

class EmbedRequest(_message.Message):
    __slots__ = ("handle", "items")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    items: _containers.RepeatedCompositeFieldContainer[Item]
    def __init__(self, handle: _Optional[int] = ..., items: _Optional[_Iterable[_Union[Item, _Mapping]]] = ...) -> None: ...

class EmbedResponse(_message.Message):
    __slots__ = ("embeddings",)
    class Embedding(_message.Message):
        __slots__ = ("vector", "tokens", "truncated", "unreadable")
        VECTOR_FIELD_NUMBER: _ClassVar[int]
        TOKENS_FIELD_NUMBER: _ClassVar[int]
        TRUNCATED_FIELD_NUMBER: _ClassVar[int]
        UNREADABLE_FIELD_NUMBER: _ClassVar[int]
        vector: bytes
        tokens: int
        truncated: bool
        unreadable: bool
        def __init__(self, vector: _Optional[bytes] = ..., tokens: _Optional[int] = ..., truncated: _Optional[bool] = ..., unreadable: _Optional[bool] = ...) -> None: ...
    EMBEDDINGS_FIELD_NUMBER: _ClassVar[int]
    embeddings: _containers.RepeatedCompositeFieldContainer[EmbedResponse.Embedding]
    def __init__(self, embeddings: _Optional[_Iterable[_Union[EmbedResponse.Embedding, _Mapping]]] = ...) -> None: ...

class ProposeRequest(_message.Message):
    __slots__ = ("handle", "moves")
    class Example(_message.Message):
        __slots__ = ("item", "label")
        ITEM_FIELD_NUMBER: _ClassVar[int]
        LABEL_FIELD_NUMBER: _ClassVar[int]
        item: Item
        label: int
        def __init__(self, item: _Optional[_Union[Item, _Mapping]] = ..., label: _Optional[int] = ...) -> None: ...
    class Move(_message.Message):
        __slots__ = ("parent", "label", "edits", "seed", "support")
        PARENT_FIELD_NUMBER: _ClassVar[int]
        LABEL_FIELD_NUMBER: _ClassVar[int]
        EDITS_FIELD_NUMBER: _ClassVar[int]
        SEED_FIELD_NUMBER: _ClassVar[int]
        SUPPORT_FIELD_NUMBER: _ClassVar[int]
        parent: Item
        label: int
        edits: int
        seed: int
        support: _containers.RepeatedCompositeFieldContainer[ProposeRequest.Example]
        def __init__(self, parent: _Optional[_Union[Item, _Mapping]] = ..., label: _Optional[int] = ..., edits: _Optional[int] = ..., seed: _Optional[int] = ..., support: _Optional[_Iterable[_Union[ProposeRequest.Example, _Mapping]]] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    handle: int
    moves: _containers.RepeatedCompositeFieldContainer[ProposeRequest.Move]
    def __init__(self, handle: _Optional[int] = ..., moves: _Optional[_Iterable[_Union[ProposeRequest.Move, _Mapping]]] = ...) -> None: ...

class ProposeResponse(_message.Message):
    __slots__ = ("candidates",)
    class Candidate(_message.Message):
        __slots__ = ("item", "fault", "edit", "path", "tokens")
        ITEM_FIELD_NUMBER: _ClassVar[int]
        FAULT_FIELD_NUMBER: _ClassVar[int]
        EDIT_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        TOKENS_FIELD_NUMBER: _ClassVar[int]
        item: Item
        fault: str
        edit: bool
        path: bytes
        tokens: int
        def __init__(self, item: _Optional[_Union[Item, _Mapping]] = ..., fault: _Optional[str] = ..., edit: _Optional[bool] = ..., path: _Optional[bytes] = ..., tokens: _Optional[int] = ...) -> None: ...
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    candidates: _containers.RepeatedCompositeFieldContainer[ProposeResponse.Candidate]
    def __init__(self, candidates: _Optional[_Iterable[_Union[ProposeResponse.Candidate, _Mapping]]] = ...) -> None: ...

class DensityRequest(_message.Message):
    __slots__ = ("handle", "transitions")
    class Transition(_message.Message):
        __slots__ = ("to", "from_label", "to_label", "path")
        FROM_FIELD_NUMBER: _ClassVar[int]
        TO_FIELD_NUMBER: _ClassVar[int]
        FROM_LABEL_FIELD_NUMBER: _ClassVar[int]
        TO_LABEL_FIELD_NUMBER: _ClassVar[int]
        PATH_FIELD_NUMBER: _ClassVar[int]
        to: Item
        from_label: int
        to_label: int
        path: bytes
        def __init__(self, to: _Optional[_Union[Item, _Mapping]] = ..., from_label: _Optional[int] = ..., to_label: _Optional[int] = ..., path: _Optional[bytes] = ..., **kwargs) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    TRANSITIONS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    transitions: _containers.RepeatedCompositeFieldContainer[DensityRequest.Transition]
    def __init__(self, handle: _Optional[int] = ..., transitions: _Optional[_Iterable[_Union[DensityRequest.Transition, _Mapping]]] = ...) -> None: ...

class LogProb(_message.Message):
    __slots__ = ("sum", "terms", "tokens")
    SUM_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    sum: float
    terms: int
    tokens: int
    def __init__(self, sum: _Optional[float] = ..., terms: _Optional[int] = ..., tokens: _Optional[int] = ...) -> None: ...

class DensityResponse(_message.Message):
    __slots__ = ("densities",)
    class Density(_message.Message):
        __slots__ = ("forward", "backward")
        FORWARD_FIELD_NUMBER: _ClassVar[int]
        BACKWARD_FIELD_NUMBER: _ClassVar[int]
        forward: LogProb
        backward: LogProb
        def __init__(self, forward: _Optional[_Union[LogProb, _Mapping]] = ..., backward: _Optional[_Union[LogProb, _Mapping]] = ...) -> None: ...
    DENSITIES_FIELD_NUMBER: _ClassVar[int]
    densities: _containers.RepeatedCompositeFieldContainer[DensityResponse.Density]
    def __init__(self, densities: _Optional[_Iterable[_Union[DensityResponse.Density, _Mapping]]] = ...) -> None: ...

class JudgeRequest(_message.Message):
    __slots__ = ("handle", "questions")
    class Question(_message.Message):
        __slots__ = ("item", "labels")
        ITEM_FIELD_NUMBER: _ClassVar[int]
        LABELS_FIELD_NUMBER: _ClassVar[int]
        item: Item
        labels: _containers.RepeatedScalarFieldContainer[int]
        def __init__(self, item: _Optional[_Union[Item, _Mapping]] = ..., labels: _Optional[_Iterable[int]] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    QUESTIONS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    questions: _containers.RepeatedCompositeFieldContainer[JudgeRequest.Question]
    def __init__(self, handle: _Optional[int] = ..., questions: _Optional[_Iterable[_Union[JudgeRequest.Question, _Mapping]]] = ...) -> None: ...

class JudgeResponse(_message.Message):
    __slots__ = ("answers",)
    class Answer(_message.Message):
        __slots__ = ("log_probs", "tokens")
        LOG_PROBS_FIELD_NUMBER: _ClassVar[int]
        TOKENS_FIELD_NUMBER: _ClassVar[int]
        log_probs: _containers.RepeatedScalarFieldContainer[float]
        tokens: int
        def __init__(self, log_probs: _Optional[_Iterable[float]] = ..., tokens: _Optional[int] = ...) -> None: ...
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    answers: _containers.RepeatedCompositeFieldContainer[JudgeResponse.Answer]
    def __init__(self, answers: _Optional[_Iterable[_Union[JudgeResponse.Answer, _Mapping]]] = ...) -> None: ...

class GramRequest(_message.Message):
    __slots__ = ("handle", "rows", "columns", "triangle", "aside")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    TRIANGLE_FIELD_NUMBER: _ClassVar[int]
    ASIDE_FIELD_NUMBER: _ClassVar[int]
    handle: int
    rows: _containers.RepeatedCompositeFieldContainer[Point]
    columns: _containers.RepeatedCompositeFieldContainer[Point]
    triangle: bool
    aside: Aside
    def __init__(self, handle: _Optional[int] = ..., rows: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., columns: _Optional[_Iterable[_Union[Point, _Mapping]]] = ..., triangle: _Optional[bool] = ..., aside: _Optional[_Union[Aside, _Mapping]] = ...) -> None: ...

class GramResponse(_message.Message):
    __slots__ = ("values", "aside_bytes")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    ASIDE_BYTES_FIELD_NUMBER: _ClassVar[int]
    values: bytes
    aside_bytes: int
    def __init__(self, values: _Optional[bytes] = ..., aside_bytes: _Optional[int] = ...) -> None: ...

class MapRequest(_message.Message):
    __slots__ = ("handle", "points")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    points: _containers.RepeatedCompositeFieldContainer[Point]
    def __init__(self, handle: _Optional[int] = ..., points: _Optional[_Iterable[_Union[Point, _Mapping]]] = ...) -> None: ...

class MapResponse(_message.Message):
    __slots__ = ("rows",)
    ROWS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, rows: _Optional[_Iterable[bytes]] = ...) -> None: ...

class FrequenciesRequest(_message.Message):
    __slots__ = ("handle", "count", "width", "seed")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    handle: int
    count: int
    width: int
    seed: int
    def __init__(self, handle: _Optional[int] = ..., count: _Optional[int] = ..., width: _Optional[int] = ..., seed: _Optional[int] = ...) -> None: ...

class FrequenciesResponse(_message.Message):
    __slots__ = ("rows",)
    ROWS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, rows: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ExtendRequest(_message.Message):
    __slots__ = ("handle", "keep", "values", "aside")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    ASIDE_FIELD_NUMBER: _ClassVar[int]
    handle: int
    keep: int
    values: bytes
    aside: Aside
    def __init__(self, handle: _Optional[int] = ..., keep: _Optional[int] = ..., values: _Optional[bytes] = ..., aside: _Optional[_Union[Aside, _Mapping]] = ...) -> None: ...

class ExtendResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ExtendFeaturesRequest(_message.Message):
    __slots__ = ("handle", "keep", "rows")
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    keep: int
    rows: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, handle: _Optional[int] = ..., keep: _Optional[int] = ..., rows: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ExtendFeaturesResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class SolveRequest(_message.Message):
    __slots__ = ("handle", "problems")
    class Problem(_message.Message):
        __slots__ = ("rows", "targets", "bounds", "start", "follows")
        ROWS_FIELD_NUMBER: _ClassVar[int]
        TARGETS_FIELD_NUMBER: _ClassVar[int]
        BOUNDS_FIELD_NUMBER: _ClassVar[int]
        START_FIELD_NUMBER: _ClassVar[int]
        FOLLOWS_FIELD_NUMBER: _ClassVar[int]
        rows: _containers.RepeatedScalarFieldContainer[int]
        targets: _containers.RepeatedScalarFieldContainer[float]
        bounds: _containers.RepeatedScalarFieldContainer[float]
        start: _containers.RepeatedScalarFieldContainer[float]
        follows: bool
        def __init__(self, rows: _Optional[_Iterable[int]] = ..., targets: _Optional[_Iterable[float]] = ..., bounds: _Optional[_Iterable[float]] = ..., start: _Optional[_Iterable[float]] = ..., follows: _Optional[bool] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    handle: int
    problems: _containers.RepeatedCompositeFieldContainer[SolveRequest.Problem]
    def __init__(self, handle: _Optional[int] = ..., problems: _Optional[_Iterable[_Union[SolveRequest.Problem, _Mapping]]] = ...) -> None: ...

class SolveResponse(_message.Message):
    __slots__ = ("solutions",)
    class Solution(_message.Message):
        __slots__ = ("weights", "bias", "objective", "gap", "iterations", "stop", "primal", "divisors")
        WEIGHTS_FIELD_NUMBER: _ClassVar[int]
        BIAS_FIELD_NUMBER: _ClassVar[int]
        OBJECTIVE_FIELD_NUMBER: _ClassVar[int]
        GAP_FIELD_NUMBER: _ClassVar[int]
        ITERATIONS_FIELD_NUMBER: _ClassVar[int]
        STOP_FIELD_NUMBER: _ClassVar[int]
        PRIMAL_FIELD_NUMBER: _ClassVar[int]
        DIVISORS_FIELD_NUMBER: _ClassVar[int]
        weights: _containers.RepeatedScalarFieldContainer[float]
        bias: float
        objective: float
        gap: float
        iterations: int
        stop: str
        primal: _containers.RepeatedScalarFieldContainer[float]
        divisors: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, weights: _Optional[_Iterable[float]] = ..., bias: _Optional[float] = ..., objective: _Optional[float] = ..., gap: _Optional[float] = ..., iterations: _Optional[int] = ..., stop: _Optional[str] = ..., primal: _Optional[_Iterable[float]] = ..., divisors: _Optional[_Iterable[float]] = ...) -> None: ...
    SOLUTIONS_FIELD_NUMBER: _ClassVar[int]
    solutions: _containers.RepeatedCompositeFieldContainer[SolveResponse.Solution]
    def __init__(self, solutions: _Optional[_Iterable[_Union[SolveResponse.Solution, _Mapping]]] = ...) -> None: ...

class VarianceRequest(_message.Message):
    __slots__ = ("handle", "problem", "queries")
    class Query(_message.Message):
        __slots__ = ("values",)
        VALUES_FIELD_NUMBER: _ClassVar[int]
        values: _containers.RepeatedScalarFieldContainer[float]
        def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...
    HANDLE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    handle: int
    problem: SolveRequest.Problem
    queries: _containers.RepeatedCompositeFieldContainer[VarianceRequest.Query]
    def __init__(self, handle: _Optional[int] = ..., problem: _Optional[_Union[SolveRequest.Problem, _Mapping]] = ..., queries: _Optional[_Iterable[_Union[VarianceRequest.Query, _Mapping]]] = ...) -> None: ...

class VarianceResponse(_message.Message):
    __slots__ = ("variances",)
    VARIANCES_FIELD_NUMBER: _ClassVar[int]
    variances: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, variances: _Optional[_Iterable[float]] = ...) -> None: ...
