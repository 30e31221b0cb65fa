import json
from functools import cache

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError
from botocore.loaders import Loader
from botocore.model import ServiceModel
from botocore.validate import validate_parameters

from official_clients.common import KEY, SCHEMAS, Failure, Heard, whole
from shared.contract import Usage

# An ARN has the characters that a path must escape.
MODEL = "arn:aws:bedrock:us-east-1:123456789012:inference-profile/us.fake-model-v1:0"


@cache
def _session():
    return boto3.Session(KEY, KEY, region_name="us-east-1")


@cache
def _shape(name):
    model = Loader().load_service_model("bedrock-runtime", "service-2")
    return ServiceModel(model).shape_for(name)


def connect(service, root_url):
    config = Config(retries={"total_max_attempts": 1}, proxies={}, parameter_validation=False)
    return _session().client(service, endpoint_url=root_url, config=config)


class BedrockConverse:
    WIRE, MODEL = "bedrock-converse", MODEL
    ERROR = ClientError
    END, TOOLS, CUT = "end_turn", "tool_use", "max_tokens"
    ONE_CALL = NO_CALL = JSON_MODE = None
    ANY_CALL = {"toolConfig": {"toolChoice": {"any": {}}}}
    BUILT_IN = {"systemTool": {"name": "nova_grounding"}}
    RATE_LIMITED = "ThrottlingException"

    def __init__(self, root_url, streamed):
        self.client = connect("bedrock-runtime", root_url)
        self.streamed = streamed

    @classmethod
    def request(cls, system, task, *later, schemas=SCHEMAS):
        tools = [{"toolSpec": {"name": n, "inputSchema": {"json": s}}} for n, s in schemas.items()]
        request = {"system": [{"text": system}], "messages": [cls.user(task), *later]}
        return request | ({"toolConfig": {"tools": tools}} if tools else {})

    @staticmethod
    def user(text):
        return {"role": "user", "content": [{"text": text}]}

    @staticmethod
    def called(identity, name):
        use = {"toolUseId": identity, "name": name, "input": {}}
        return {"role": "assistant", "content": [{"toolUse": use}]}

    @staticmethod
    def results(by_id):
        given = [{"toolUseId": id, "content": [{"json": [text]}]} for id, text in by_id.items()]
        return [{"role": "user", "content": [{"toolResult": each} for each in given]}]

    @staticmethod
    def forced(name):
        return {"toolConfig": {"toolChoice": {"tool": {"name": name}}}}

    @staticmethod
    def structured(schema):
        structure = {"jsonSchema": {"schema": json.dumps(schema)}}
        return {"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}}

    @staticmethod
    def check_shape(data, streamed):
        validate_parameters(
            data, _shape("ConverseStreamOutput" if streamed else "ConverseResponse")
        )

    def send(self, request):
        if self.streamed:
            reply = self._joined(self.client.converse_stream(modelId=MODEL, **request)["stream"])
        else:
            reply = self.client.converse(modelId=MODEL, **request)
        message, usage = reply["output"]["message"], reply.get("usage")
        uses = [block["toolUse"] for block in message["content"] if "toolUse" in block]
        return Heard(
            "".join(block.get("text", "") for block in message["content"]),
            [(use["toolUseId"], use["name"], use["input"]) for use in uses],
            reply.get("stopReason"),
            usage and Usage(usage["inputTokens"], usage["outputTokens"]),
            [message],
        )

    def _joined(self, events):
        """boto3 has no helper that adds a stream up."""
        reply, uses, pieces, thought = {}, {}, {}, {}
        for event in events:
            ((kind, data),) = event.items()
            if kind == "contentBlockStart":
                uses[data["contentBlockIndex"]] = data["start"]["toolUse"]
            elif said := data.get("delta", {}).get("reasoningContent"):
                thought |= {key: thought.get(key, "") + piece for key, piece in said.items()}
            elif kind == "contentBlockDelta":
                delta = data["delta"]
                piece = delta["toolUse"]["input"] if "toolUse" in delta else delta["text"]
                pieces.setdefault(data["contentBlockIndex"], []).append(piece)
            elif kind in ("messageStop", "metadata"):
                reply |= data
        texts = {index: "".join(each) for index, each in pieces.items()}
        content = [
            {"toolUse": uses[index] | {"input": whole(text)}} if index in uses else {"text": text}
            for index, text in texts.items()
        ]
        if thought:
            content.insert(0, {"reasoningContent": {"reasoningText": thought}})
        return reply | {"output": {"message": {"role": "assistant", "content": content}}}

    def parse(self, shape, system, task):
        request = self.request(system, task, schemas={}) | self.structured(
            shape.model_json_schema()
        )
        return shape.model_validate_json(self.send(request).text)

    @staticmethod
    def check_error(data, response):
        validate_parameters(data, _shape(response.getheader("x-amzn-ErrorType")))
        assert data["message"]

    @staticmethod
    def failure(error):
        details, meta = error.response["Error"], error.response["ResponseMetadata"]
        delay = meta["HTTPHeaders"].get("x-amz-retry-after")
        status = meta["HTTPStatusCode"]
        return Failure(status, details["Message"], details["Code"], delay and int(delay) / 1000)
