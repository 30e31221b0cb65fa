from google import genai
from google.genai import errors, types

from official_clients.common import DIRECT, KEY, MODEL, SCHEMAS, Failure, Heard
from shared.contract import Usage


def _calling(**config):
    return {"toolConfig": {"functionCallingConfig": config}}


class Gemini:
    WIRE, MODEL = "gemini", MODEL
    ERROR = errors.APIError
    END, TOOLS, CUT = "STOP", "STOP", "MAX_TOKENS"
    ONE_CALL = None
    NO_CALL = _calling(mode="NONE")
    ANY_CALL = _calling(mode="ANY")
    JSON_MODE = {"generationConfig": {"responseMimeType": "application/json"}}
    BUILT_IN = {"googleSearch": {}}
    RATE_LIMITED = "RESOURCE_EXHAUSTED"

    def __init__(self, root_url, streamed):
        direct = DIRECT | {"ssl": DIRECT["verify"]}
        options = types.HttpOptions(
            base_url=root_url, timeout=30_000, client_args=DIRECT, async_client_args=direct
        )
        self.client = genai.Client(vertexai=False, api_key=KEY, http_options=options)
        self.streamed = streamed

    @classmethod
    def request(cls, system, task, *later, schemas=SCHEMAS):
        functions = [{"name": n, "parametersJsonSchema": s} for n, s in schemas.items()]
        return {
            "systemInstruction": {"parts": [{"text": system}]},
            "contents": [cls.user(task), *later],
            "tools": [{"functionDeclarations": functions}] if functions else [],
        }

    @staticmethod
    def user(text):
        return {"role": "user", "parts": [{"text": text}]}

    @staticmethod
    def called(identity, name):
        return {"role": "model", "parts": [{"functionCall": {"id": identity, "name": name}}]}

    @staticmethod
    def results(by_id):
        given = [{"id": i, "name": "tool", "response": {"output": t}} for i, t in by_id.items()]
        return [{"role": "user", "parts": [{"functionResponse": each} for each in given]}]

    @staticmethod
    def forced(name):
        return _calling(mode="ANY", allowedFunctionNames=[name])

    @staticmethod
    def structured(schema, key="responseJsonSchema"):
        return {"generationConfig": {"responseMimeType": "application/json", key: schema}}

    @staticmethod
    def check_shape(data, streamed):
        types.GenerateContentResponse.model_validate(data)

    def complete(self, request):
        config = {**request, **request.get("generationConfig", {})}
        config.pop("generationConfig", None)
        arguments = {"model": MODEL, "contents": config.pop("contents"), "config": config}
        if self.streamed:
            return list(self.client.models.generate_content_stream(**arguments))
        return [self.client.models.generate_content(**arguments)]

    def send(self, request):
        replies = self.complete(request)
        parts = [p for reply in replies for p in reply.parts or [] if p.text or p.function_call]
        calls = [part.function_call for part in parts if part.function_call]
        stop = replies[-1].candidates[0].finish_reason if replies else None
        usage = replies[-1].usage_metadata if replies else None
        return Heard(
            "".join(part.text or "" for part in parts),
            [(call.id, call.name, call.args) for call in calls],
            stop and stop.value,
            usage and Usage(usage.prompt_token_count, usage.candidates_token_count),
            [types.Content(role="model", parts=parts)],
        )

    def parse(self, shape, system, task):
        request = self.request(system, task, schemas={}) | self.structured(shape, "responseSchema")
        return shape.model_validate_json(self.send(request).text)

    @staticmethod
    def check_error(data, response):
        error = errors.APIError(0, data)
        assert (error.code, error.status) == (response.status, "INVALID_ARGUMENT") and error.message

    @staticmethod
    def failure(error):
        delays = [each["retryDelay"] for each in error.details["error"].get("details", [])]
        delay = float(delays[0].removesuffix("s")) if delays else None
        return Failure(error.code, error.message, error.status, delay)
