"""The word rules, which route when there is no model. The sentences are model-labelled."""

import pytest

from booth.demo.intents import intent_of

ASKS_FOR_A_PERSON = """
Talk to a human | Can I speak with a real person? | agent | Agent, please! | live agent
I'd like to speak to your manager | put me through to customer service | get me a human
is there anyone I can talk to? | Can someone call me back | I need a real person to help
transfer me to an operator | I don't want to talk to a bot | customer service | escalate this
This isn't working, let me talk to somebody | can a human look at this? | is there a real person
I don’t need a refund, I want a human | why can't I speak to a person | I want to make a complaint
I want to talk to someone about order A-1024 | connect me with support
can you transfer me | I'd rather deal with a human | I need human help | Can I get a callback
I don't understand let me talk to a human | If possible I'd like to speak to a person
my order didn't arrive and I need to speak to someone | hand me off to a human
我已经等很久了快转人工 | 我不想等了转人工 | 别废话转人工 | 特别着急请转人工 | 麻烦帮我找下人工
人工人工人工 | 轉人工 | 我要投诉商家
转人工 | 人工 | 人工客服 | 我要找真人 | 帮我转接一下客服 | 叫你们经理来 | 有没有真人 | 来个活人
我想和客服聊聊 | 我不想跟机器人说话 | 能不能转人工 | 我要投诉 | 不要机器人，转人工
请让工作人员联系我 | 订单A-1024不对，给我换人工 | 客服在吗 | 我要跟人说话 | 找个人来处理
"""
ONLY_MENTIONS_ONE = """
I don't want to talk to a human | No need to transfer me to an agent | Are you a human?
I spoke to someone yesterday about my refund | I need to talk to my manager before I buy
Do I need someone to sign for the parcel? | I want a gift for a person who likes tea
Can I return it without having to speak to a person? | Is the lamp safe for human eyes?
The agent said it would ship today | I need a two person tent | I'll talk to someone at my bank
Do I have to speak to an agent to get a refund? | What are your customer service hours?
I want a human-sized mirror | Can someone else collect my parcel?
I don't think I need to talk to a human | 不用帮我转人工 | 别再给我转接人工了 | 如果不行我再转人工
我要给领导买礼物 | 要人工安装吗
什么是人工智能 | 不用转人工 | 别给我转人工 | 人工客服几点上班 | 维修要人工费吗 | 你是真人吗
我昨天联系过客服了 | 客服说今天发货 | 这是人工合成的吗 | 我不是要投诉，只是问问 | 真人试穿图有吗
不需要人工客服 | 我要先和我们经理商量 | 怎么避免被投诉 | 客服的工作时间是几点
"""


def sentences(table):
    return [each for line in table.strip().splitlines() for each in line.split(" | ")]


def test_a_request_for_a_person_is_heard():
    assert [each for each in sentences(ASKS_FOR_A_PERSON) if intent_of(each) != "human"] == []


def test_a_mention_of_a_person_opens_no_handoff():
    assert [each for each in sentences(ONLY_MENTIONS_ONE) if intent_of(each) == "human"] == []


@pytest.mark.parametrize(
    ("message", "intent"),
    [
        ("Is shipping free on orders over $49?", None),
        ("订单满多少包邮", None),
        ("Please don't open a ticket", None),
        ("不要建工单", None),
        ("帮我开个工单", "ticket"),
        ("What happened to my ticket?", "tickets"),
        ("my parcel has not come", "order"),
    ],
)
def test_other_key_words_count_only_where_they_are_meant(message, intent):
    assert intent_of(message) == intent
