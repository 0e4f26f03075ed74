"""Short ways to write a module."""


def block(header, *lines):
    return f"{header} {{\n" + "\n".join(lines) + "\n}\n"


def data(name, *lines):
    return block(f'resource "terraform_data" "{name}"', *lines)


def local(text, name="x"):
    return f"locals {{ {name} = {text} }}\n"


def variable(name, *lines):
    return block(f'variable "{name}"', *lines)


def output(text, name="o"):
    return f'output "{name}" {{ value = {text} }}\n'


def call(*lines):
    return block('module "m"', 'source = "./m"', *lines)


def rule(type, condition):
    return block(type, f"condition = {condition}", 'error_message = "Not so."')


def dynamic(name, collection, *content, iterator=""):
    iterator = iterator and f"iterator = {iterator}"
    return block(
        f'dynamic "{name}"', f"for_each = {collection}", iterator, block("content", *content)
    )
