# Loops, conditions, retries, a motif, and a block that cleans up after itself.
keys:
  chores:
    - {title: Oil the hinges, urgent: true}
    - {title: Sweep the stage, urgent: false}
    - {title: Print the programme, urgent: true}
server: demo
rondo:
  - block:
      - name: "add {{chore.title}}"
        motif: motifs/add-task.yaml
        with: {title: "{{chore.title}}"}
        loop: "{{chores}}"
        as: chore
        collect: ids

      - name: "finish task {{ids.0}}"
        tool: complete_task
        args: {id: "{{ids.0}}"}
        when: chores[0].urgent

      - name: wait until one is done
        tool: list_tasks
        args: {done: true}
        retry: {retries: 5, delay: 100ms, backoff: 2, until: output.count >= 1}

      - set:
          urgent: chores.filter(c, c.urgent).size()
          share: 100.0 * urgent / size(ids)
      - value: "{{share}}"
        expect: {close_to: {value: 66.7, within: 0.1}}

      - resource: tasks://all
        expect: {contains: ["- [x] Oil the hinges", "- [ ] Sweep the stage"]}

      - prompt: plan_day
        args: {hours: 3}
        grab: .0.content.text
        expect: {starts_with: I have 3 hours}
    always:
      - name: see what is left
        tool: list_tasks
        echo: {left: ".tasks.#.id"}
      - tool: delete_task
        loop: "{{left}}"
        args: {id: "{{item}}"}

  - name: nothing is left behind
    tool: list_tasks
    expect: {grab: .tasks, length: 0}
